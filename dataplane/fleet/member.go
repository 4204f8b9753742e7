// Package fleet runs a worker that a control plane keeps current. An ordinary
// call never waits for the control plane, and goes on while it is down.
package fleet

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"os"
	"strconv"
	"sync"

	"google.golang.org/grpc"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/dataplane/relay"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Config describes a member of a fleet.
type Config struct {
	Worker dataplane.Config
	// Control is the control plane, with the worker token.
	Control grpc.ClientConnInterface
	// Name defaults to the host's name and the listener's port.
	Name string
	// Advertise is the address at which other workers reach this one. It defaults
	// to the listener's, or if that is a wildcard, to the host's first.
	Advertise string
	// Root names a server to mount at / too.
	Root string
	// PublicLocally names the servers whose public_locally is honoured.
	PublicLocally []string
	// Explain, when set, words the failures of Control for the log.
	Explain func(error) error
	// Ready, when set, is called once the first update has been applied.
	Ready func()
}

// Serve answers calls on the listener until ctx ends, and then drains. It fails
// if the control plane refuses the token at the start.
func Serve(ctx context.Context, config Config, listener net.Listener) error {
	config.Worker.Log = cmp.Or(config.Worker.Log, slog.New(slog.DiscardHandler))
	if err := config.identify(listener.Addr().(*net.TCPAddr)); err != nil {
		return err
	}
	broker := &broker{worker: config.Name, client: beaverv1.NewBrokerServiceClient(config.Control)}
	audit := &auditor{client: broker.client, worker: config.Name, log: config.Worker.Log}
	config.Worker.Fleet, config.Worker.Relay = broker, relay.New(config.Advertise, broker.SealKey)
	config.Worker.Control = broker
	config.Worker.Observe = audit.observeAfter(config.Worker.Observe)
	worker := dataplane.New(config.Worker)
	follower := &follower{config: config, mirror: newMirror(config, worker, broker)}

	// A draining worker still takes revocations, and still reports its calls.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	ctx, stopServing := context.WithCancel(ctx)
	defer stopServing()
	var (
		tasks   sync.WaitGroup
		refused error
	)
	tasks.Go(func() { refused = follower.follow(background); stopServing() })
	tasks.Go(func() { audit.report(background) })
	err := worker.Serve(ctx, listener)
	stopBackground()
	tasks.Wait()
	return cmp.Or(refused, err)
}

func (c *Config) identify(listening *net.TCPAddr) error {
	port := strconv.Itoa(listening.Port)
	if c.Name == "" {
		host, err := os.Hostname()
		if err != nil {
			return err
		}
		c.Name = host + ":" + port
	}
	if c.Advertise == "" {
		c.Advertise = relay.AddressOf(listening)
	}
	return nil
}
