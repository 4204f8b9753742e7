package ledger

import (
	"errors"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/fleet"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/vault"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Gateway is the pushed config and the servers that owners have added, but not
// the pushed servers. It never changes.
type Gateway struct {
	agent.Directory
	Stored *beaverv1.StoredGateway
}

// Gateway returns the gateway as of the latest change.
func (l *Ledger) Gateway() *Gateway { return l.gateway.Load() }

// Reference returns the value of one of the gateway's names for a secret.
func (l *Ledger) Reference(name string) (string, error) {
	return l.Vault.Reference(name, l.Gateway().Stored.GetEnvironment())
}

// Settled returns a channel that closes when next a held call is decided or dropped.
func (l *Ledger) Settled() <-chan struct{} { return *l.settled.Load() }

// wholeGateway adds to an outcome all that the store has of the gateway.
func (l *Ledger) wholeGateway(everything *store.Outcome) error {
	l.gateway.Store(new(Gateway))
	l.settled.Store(new(make(chan struct{})))
	var errs [3]error
	everything.Gateway = true
	everything.Added, errs[0] = l.Store.AddedServers()
	everything.Holdings, errs[1] = l.Store.AllSecrets()
	everything.Standings, errs[2] = l.Store.Subjects()
	return errors.Join(errs[:]...)
}

func (l *Ledger) publishGateway(change fleet.Change, outcome store.Outcome) (err error) {
	next := *l.Gateway()
	if outcome.Gateway {
		err = l.publishConfig(change, &next)
	}
	if outcome.Added != nil {
		next.Added = make(map[owner.ID][]*beaverv1.GatewayServer, len(next.Added)+1)
		maps.Copy(next.Added, l.Gateway().Added)
	}
	for _, server := range outcome.Added {
		err = errors.Join(err, l.publishAdded(change, &next, owner.ID(server.GetOwner()), server.GetName()))
	}
	if l.gateway.Store(&next); outcome.Gateway || outcome.Secrets != nil {
		err = errors.Join(err, l.publishValues(change))
	}
	for _, secret := range outcome.Holdings {
		err = errors.Join(err, l.publishHolding(change, owner.ID(secret.GetOwner()), secret.GetName()))
	}
	for _, subject := range outcome.Standings {
		err = errors.Join(err, l.publishStanding(change, subject))
	}
	if outcome.Settled {
		close(*l.settled.Swap(new(make(chan struct{}))))
	}
	return err
}

func (l *Ledger) publishConfig(change fleet.Change, next *Gateway) error {
	next.Stored = new(beaverv1.StoredGateway)
	pushed, err := l.Vault.ReadMessage(store.GatewayLabel, next.Stored)
	if next.Config = agent.NewConfig(next.Stored.GetGateway()); !pushed {
		return err
	}
	sent := proto.CloneOf(next.Gateway)
	for _, provider := range sent.GetProviders() {
		provider.ClientId, provider.ClientSecret = nil, nil
	}
	return change.Put(fleet.GatewayKey, &fleet.Entry{Item: &beaverv1.SyncItem{Body: &beaverv1.SyncItem_Gateway{Gateway: sent}}})
}

// publishValues gives workers only what the configured servers refer to.
func (l *Ledger) publishValues(change fleet.Change) (err error) {
	values := map[string]string{}
	for _, server := range l.Gateway().GetServers() {
		ir.EachSource(server, func(source *beaverv1.Source) {
			if name := source.GetVault(); name != "" {
				if value, failed := l.Reference(name); failed == nil {
					values[name] = value
				} else if !errors.Is(failed, vault.ErrUnusable) {
					err = failed
				}
			}
		})
	}
	if change[fleet.ValuesKey] = nil; len(values) == 0 {
		return err
	}
	body := &beaverv1.SyncItem_GatewayValues{GatewayValues: &beaverv1.GatewayValues{Values: values}}
	return errors.Join(err, change.Put(fleet.ValuesKey, &fleet.Entry{Item: &beaverv1.SyncItem{Body: body}}))
}

func (l *Ledger) publishAdded(change fleet.Change, next *Gateway, of owner.ID, name string) error {
	key, server := fleet.AddedKey+string(of)+" "+name, new(beaverv1.GatewayServer)
	next.Added[of] = slices.DeleteFunc(slices.Clone(next.Added[of]), func(s *beaverv1.GatewayServer) bool { return s.GetName() == name })
	if exists, err := l.Vault.ReadMessage(store.AddedLabel(of, name), server); !exists {
		change[key] = nil
		return err
	}
	next.Added[of] = append(next.Added[of], server)
	slices.SortFunc(next.Added[of], agent.ByName)
	sent := proto.CloneOf(server)
	sent.SignIn = nil
	return change.Put(key, &fleet.Entry{Item: &beaverv1.SyncItem{Body: &beaverv1.SyncItem_Added{Added: sent}}})
}

// publishHolding tells workers that an owner has a secret. They ask for its value when a call needs it.
func (l *Ledger) publishHolding(change fleet.Change, of owner.ID, name string) error {
	key := fleet.HoldingKey + string(of) + " " + name
	secret, _, err := l.Store.Secret(of, name)
	if change[key] = nil; secret == nil || of == owner.Deployment {
		return err
	}
	return change.Put(key, &fleet.Entry{Item: &beaverv1.SyncItem{Body: &beaverv1.SyncItem_Holding{Holding: secret}}})
}

func (l *Ledger) publishStanding(change fleet.Change, subject string) error {
	standing, err := l.Store.Standing(subject)
	if err != nil || !standing.GetOutside() && standing.GetCleared() == nil {
		return err
	}
	standing.Spend = nil
	return change.Put(fleet.StandingKey+subject, &fleet.Entry{Item: &beaverv1.SyncItem{Body: &beaverv1.SyncItem_Standing{Standing: standing}}})
}
