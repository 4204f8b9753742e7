package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/controlplane"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
)

const defaultControlHTTP = "127.0.0.1:4747"

func controlCommand() *cobra.Command {
	var plane controlFlags
	cmd := &cobra.Command{
		Use:   "control",
		Short: "Run a control plane",
		Long: `Run a control plane: it stores what beaverctl pushes, and keeps workers current.

Its first start writes admin.token, worker.token and vault.key into the data
directory. BEAVER_VAULT_KEY takes the place of vault.key. Beyond loopback it uses
TLS, and unless it is given a certificate, clients need the directory's ca.pem.`,
		Example: `  mcp-beaver control
  mcp-beaver control --data /var/lib/beaver --grpc :4748 --tls-name control.example.com`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, flush := newLogger()
			defer flush()
			opened, err := plane.open(log)
			if err != nil {
				return err
			}
			return errors.Join(opened.Serve(cmd.Context(), opened.grpc, opened.http), opened.Close())
		},
	}
	plane.register(cmd.Flags(), "http")
	cmd.Flags().Func("allow-origin", "web `origin` whose pages may call the HTTP API; repeatable", addOrigin(&plane.config.AllowedOrigins))
	return cmd
}

// controlFlags are shared by the commands that run a control plane.
type controlFlags struct {
	config            controlplane.Config
	grpc, http        string
	httpFlag          string
	certFile, keyFile string
}

func (f *controlFlags) register(flags *pflag.FlagSet, httpFlag string) {
	c := &f.config
	f.httpFlag = httpFlag
	registerDataDir(flags, c)
	flags.StringVar(&f.grpc, "grpc", control.DefaultAddress, "`address` for workers and beaverctl")
	flags.StringVar(&f.http, httpFlag, defaultControlHTTP, "`address` of the admin API over HTTP")
	flags.StringVar(&c.BaseURL, "base-url", "", "`URL` at which browsers reach that address, to end a sign-in (default: its own)")
	flags.StringVar(&f.certFile, "tls-cert", "", "certificate `file` for the control plane, in place of its own")
	flags.StringVar(&f.keyFile, "tls-key", "", "key `file` of --tls-cert")
	flags.StringArrayVar(&c.TLSNames, "tls-name", nil, "another `name` for the control plane's own certificate; repeatable")
	flags.DurationVar(&c.AnswerTimeout, "answer-timeout", controlplane.DefaultAnswerTimeout, "how long a change waits for a worker's answer")
	flags.DurationVar(&c.AuditAge, "audit-age", controlplane.DefaultAuditAge, "how long the audit keeps calls")
	flags.Uint64Var(&c.AuditBytes, "audit-bytes", controlplane.DefaultAuditBytes, "how many bytes of calls the audit keeps")
	cli.CompileLimits(flags, &c.Compile)
}

func registerDataDir(flags *pflag.FlagSet, config *controlplane.Config) {
	flags.StringVar(&config.Dir, "data", control.DefaultDir(), "the control plane's data `directory`")
	config.VaultKeys = os.Getenv("BEAVER_VAULT_KEY")
}

// openedPlane is a control plane with its listeners, which Serve closes.
type openedPlane struct {
	*controlplane.Plane
	grpc, http net.Listener
}

func (f *controlFlags) open(log *slog.Logger) (opened openedPlane, err error) {
	config := f.config
	config.Log = log
	if config.AnswerTimeout <= 0 || config.AuditAge <= 0 || config.AuditBytes == 0 {
		return opened, errors.New("--answer-timeout, --audit-age and --audit-bytes must be above zero")
	}
	if _, err := mcpclient.ParseURL(config.BaseURL); config.BaseURL != "" && err != nil {
		return opened, fmt.Errorf("the base URL cannot be used: %w", err)
	}
	if f.certFile != "" || f.keyFile != "" {
		certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
		if err != nil {
			return opened, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificate = &certificate
	}
	if opened.Plane, err = controlplane.Open(config); err != nil {
		return opened, err
	}
	if opened.grpc, err = net.Listen("tcp", f.grpc); err != nil {
		return opened, errors.Join(fmt.Errorf("%w; --grpc chooses another address, as HOST:PORT", err), opened.Close())
	}
	if opened.http, err = net.Listen("tcp", f.http); err != nil {
		return opened, errors.Join(fmt.Errorf("%w; --%s chooses another address, as HOST:PORT", err, f.httpFlag), opened.grpc.Close(), opened.Close())
	}
	return opened, nil
}
