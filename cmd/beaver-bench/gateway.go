package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// A gatewayPlan is what the flags of the gateway command ask for.
type gatewayPlan struct {
	pace
	upstreams, tools, users, active int
}

func gatewayCommand() *cobra.Command {
	p := gatewayPlan{pace: pace{connections: 32, repeats: 7, duration: 2 * time.Second}}
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Measure an agent's call among many servers and users",
		Long: `Measure an ungated 1 KB call of an agent that lists many servers, beside the same
call on a single proxy. The agent's also pays for its token, policy, label and audit.

Then count what tools/list sends upstream, and the connections and processes that
users hold while they are active and once they are idle.`,
		Example: "  beaver-bench gateway\n  beaver-bench gateway --users 100 --repeats 3",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if min(p.connections, p.repeats, p.upstreams-1, p.tools, p.active) < 1 || p.duration <= 0 || p.active > p.users {
				return errors.New("nothing to measure: it needs two upstreams, an active user, and no flag at zero")
			}
			return inDeployment(cmd.Context(), func(d *deployment) error {
				return inRig(cmd.Context(), []input{{size: kilobyte}}, func(r *rig) error { return p.run(cmd.Context(), r, d, cmd.OutOrStdout()) })
			})
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&p.upstreams, "upstreams", 100, "servers that the agent lists")
	flags.IntVar(&p.tools, "tools", 5000, "tools of them all")
	flags.IntVar(&p.users, "users", 10_000, "users, each with an agent and a credential")
	flags.IntVar(&p.active, "active", 200, "users who make a call")
	p.addFlags(flags)
	return cmd
}

func (p gatewayPlan) run(ctx context.Context, r *rig, d *deployment, out io.Writer) error {
	in := input{size: kilobyte}
	things, err := r.start(ctx, handWritten("mcp-upstream"), in, r.upstream, false)
	if err != nil {
		return err
	}
	defer things.stop()
	others := newUpstreams()
	defer others.Close()
	if err := p.configure(ctx, d, things.addr, others); err != nil {
		return err
	}

	proxy, err := r.start(ctx, serve("proxy.mcp.kdl"), in, "http://"+things.addr, true)
	if err != nil {
		return err
	}
	defer proxy.stop()
	args := strings.Join(d.workerArgs(), " ") + " --http ${ADDR} --allow-commands --owner-idle " + ownerIdle.String()
	gateway, err := r.start(ctx, server{program: component.Beaver, args: args}, in, "", true)
	if err != nil {
		return err
	}
	defer gateway.stop()
	desk, err := d.actAs(ctx, gateway.addr, "default/desk")
	if err == nil {
		err = p.measureListing(desk, others, out)
	}
	if err != nil {
		return err
	}

	gateway.token = desk.token
	all := []series{
		{scenario: ours("single proxy", "", callTool("get_thing", structuredResult)), input: in},
		{scenario: ours("gateway", "", callTool("things__get_thing", structuredResult).at(desk.path)), input: in},
	}
	for range p.repeats {
		for i, t := range []*target{proxy, gateway} {
			if err := all[i].measure(ctx, t, p.pace); err != nil {
				return fmt.Errorf("%s: %w", all[i].scenario.name, err)
			}
		}
	}
	if err := writeReport(out, all); err != nil {
		return err
	}
	fmt.Fprintf(out, "A call through the gateway costs %.1f%% more.\n\n", 100*(cpuPerCall.median(all[1])/cpuPerCall.median(all[0])-1))
	return p.measureUsers(ctx, d, gateway.Pid(), gateway.addr, others, out)
}

// configure gives one agent every shared server, and each user two of their own: one over HTTP, and a program.
func (p gatewayPlan) configure(ctx context.Context, d *deployment, things string, others *upstreams) error {
	beaver, err := component.Beaver()
	program := filepath.Join(d.dir, "program.yaml")
	if err := errors.Join(err, os.WriteFile(program, []byte(programManifest), 0o600)); err != nil {
		return err
	}
	config := fmt.Appendf(nil, `mcp:
  things: {url: "http://%s/mcp", headers: {authorization: "Bearer ${THINGS_TOKEN}"}, gated: false}
  own: {url: "%s/1", credential: key}
  program: {command: %q, args: [yaml, dev, %q], credential: key, credential_env: KEY}
`, things, others.URL, beaver, program)
	listed := []string{"things/*"}
	for i := range p.upstreams - 1 {
		config = fmt.Appendf(config, "  s%d: {url: \"%s/%d\"}\n", i, others.URL, (p.tools-1+i)/(p.upstreams-1))
		listed = append(listed, fmt.Sprintf("s%d/*", i))
	}
	sources := &beaverv1.Sources{Entry: &beaverv1.File{Name: "config.yaml", Content: config}}
	add := func(name, frontMatter string) {
		sources.Attachments = append(sources.Attachments, &beaverv1.File{Name: "agents/" + name + ".md", Content: []byte("---\n" + frontMatter + "\n---\n")})
	}
	add("desk", "tools: ["+strings.Join(listed, ", ")+"]\npolicy: {deny: ['*/purge_*'], ask: ['things/*(id = secret-*)']}")
	for user := range p.users {
		add(fmt.Sprint("u", user), fmt.Sprintf("name: desk\nuser: u%d\ntools: [own/*, program/*]", user))
		secret := &beaverv1.PutSecretRequest{Owner: fmt.Sprint("default/@u", user), Name: "key", Purpose: "header", Value: fmt.Sprint("the key of user ", user)}
		if _, err := d.admin.PutSecret(ctx, secret); err != nil {
			return err
		}
	}
	_, err = d.admin.PushGateway(ctx, &beaverv1.PushGatewayRequest{Sources: sources})
	return err
}
