package gateway

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// onlyWith names the keys that belong to some kinds of server, and those kinds.
var onlyWith = map[string]string{
	"headers": "url", "credential_header": "url", "credential_scheme": "url",
	"args": "command", "env": "command", "cwd": "command", "credential_env": "command",
	"credential": "url or command", "timeout": "url or command",
}

func (c *compiler) server(v value) *beaverv1.GatewayServer {
	c.reader = v.Name
	defer func() { c.reader = "" }()
	if err := agent.CheckServerName(v.Name); err != nil {
		v.KeyErrorf("%v", err)
	}
	s, endpoint, command := agent.NewServer(owner.Deployment, v.Name), new(beaverv1.McpEndpoint), new(beaverv1.McpCommand)
	header, scheme, variable := "Authorization", "Bearer", ""
	v.read(fields{
		"url": func(v value) {
			endpoint.Url, s.Url = agent.MaskedURL(v.url()), v.written()
			s.Source = &beaverv1.GatewayServer_Upstream{Upstream: &beaverv1.McpUpstream{Transport: &beaverv1.McpUpstream_Endpoint{Endpoint: endpoint}}}
		},
		"command": func(v value) {
			command.Program = v.template("")
			s.Source = &beaverv1.GatewayServer_Upstream{Upstream: &beaverv1.McpUpstream{Transport: &beaverv1.McpUpstream_Command{Command: command}}}
		},
		"pushed":  func(v value) { s.Source = &beaverv1.GatewayServer_Pushed{Pushed: v.text()} },
		"headers": func(v value) { endpoint.Headers = v.templates("header", httpguts.ValidHeaderFieldName) },
		"args": func(v value) {
			for _, item := range v.items() {
				command.Arguments = append(command.Arguments, item.template(""))
			}
		},
		"env":               func(v value) { command.Environment = v.templates("", variableName.MatchString) },
		"cwd":               func(v value) { command.Directory = v.template("") },
		"only":              func(v value) { s.Only = &beaverv1.Patterns{Patterns: v.texts()} },
		"except":            func(v value) { s.Except = v.texts() },
		"gated":             func(v value) { s.Gated = v.gated() },
		"prefix":            func(v value) { s.Prefix = v.prefix() },
		"timeout":           func(v value) { s.Timeout = v.timeout() },
		"max_result_bytes":  func(v value) { s.MaxResultBytes = uint32(v.whole(1 << 30)) },
		"trusted":           func(v value) { s.Trusted = v.boolean() },
		"cost":              func(v value) { s.CostMicros = v.dollars() },
		"credential":        func(v value) { s.Account = v.matching(agent.IsSecretName, "a secret") },
		"credential_header": func(v value) { header = v.matching(httpguts.ValidHeaderFieldName, "a header") },
		"credential_scheme": func(v value) { scheme = v.text() },
		"credential_env":    func(v value) { variable = v.matching(variableName.MatchString, "a variable") },
	})
	v.checkKeys()
	for key, patterns := range map[string][]string{"only": s.GetOnly().GetPatterns(), "except": s.GetExcept(), "gated": s.GetGated().GetPatterns()} {
		if err := agent.CheckOwnNames(s, patterns); err != nil {
			v.Get(key).Errorf("%v", err)
		}
	}
	switch sameHeader := func(h *beaverv1.NamedTemplate) bool { return strings.EqualFold(h.GetName(), header) }; {
	case s.GetAccount() == "":
	case v.has("command") && variable == "":
		v.Get("credential").KeyErrorf("a command needs `credential_env`, the variable that carries its credential")
	case slices.ContainsFunc(endpoint.GetHeaders(), sameHeader):
		v.Get("credential").KeyErrorf("`headers` sets %s too; remove it there, or choose a `credential_header`", header)
	default:
		endpoint.Headers = append(endpoint.Headers, agent.AccountTemplate(http.CanonicalHeaderKey(header), scheme, s.GetAccount()))
		command.Environment = append(command.Environment, agent.AccountTemplate(variable, "", s.GetAccount()))
	}
	return s
}

func (v value) checkKeys() {
	kinds := slices.DeleteFunc([]string{"url", "command", "pushed"}, func(kind string) bool { return !v.has(kind) })
	if len(kinds) != 1 {
		v.KeyErrorf("a server needs exactly one of `url`, `command` and `pushed`")
		return
	}
	for _, member := range v.Items {
		switch key, with := member.Name, cmp.Or(onlyWith[member.Name], kinds[0]); {
		case member.Is(yamltree.Null) && key == "only":
			member.KeyErrorf("an empty `only` could mean all or none; write `[]`, or remove it")
		case member.Is(yamltree.Null):
		case !strings.Contains(with, kinds[0]):
			member.KeyErrorf("`%s` goes only with a %s; remove it", key, with)
		case strings.HasPrefix(key, "credential_") && !v.has("credential"):
			member.KeyErrorf("`%s` goes only with `credential`; add that, or remove it", key)
		}
	}
}

func (v value) url() *beaverv1.Template {
	t := v.template("")
	if parts := t.GetParts(); !slices.ContainsFunc(parts, func(p *beaverv1.TemplatePart) bool { return p.GetValue() != nil }) {
		if _, err := mcpclient.ParseURL(v.written()); err != nil {
			v.Errorf("this URL cannot be used: %v", err)
		}
	}
	return t
}

func (v value) templates(purpose string, valid func(string) bool) (named []*beaverv1.NamedTemplate) {
	for _, member := range v.members() {
		if !valid(member.Name) {
			member.KeyErrorf("this name has a character that it cannot have, such as a space")
		}
		named = append(named, &beaverv1.NamedTemplate{Name: member.Name, Value: agent.MaskedValue(member.Name, member.template(purpose))})
	}
	return named
}

func (v value) matching(valid func(string) bool, what string) string {
	text := v.text()
	if !valid(text) {
		v.Errorf("this cannot name %s; use letters, digits and '_'", what)
	}
	return text
}

func (v value) prefix() string {
	prefix := v.text()
	if err := agent.CheckServerName(prefix); err != nil {
		v.Errorf("%v", err)
	}
	return prefix
}

func (v value) timeout() *durationpb.Duration {
	timeout := time.Duration(v.millionths()) * time.Microsecond
	if timeout == 0 {
		v.Errorf("a timeout is a number of seconds above zero")
	}
	return durationpb.New(timeout)
}

func (v value) gated() *beaverv1.Patterns {
	switch {
	case v.Is(yamltree.List):
		return &beaverv1.Patterns{Patterns: v.texts()}
	case v.boolean():
		return &beaverv1.Patterns{Patterns: []string{"*"}}
	}
	return new(beaverv1.Patterns)
}

// withhold keeps from each command the variables that any other part of the file reads.
func (c *compiler) withhold() {
	variables := slices.Sorted(maps.Keys(c.readers))
	for _, server := range c.result.Gateway.GetServers() {
		if server.GetUpstream().GetCommand() == nil {
			continue
		}
		for _, name := range variables {
			if slices.ContainsFunc(c.readers[name], func(reader string) bool { return reader != server.GetName() }) {
				server.Withheld = append(server.Withheld, name)
			}
		}
	}
}
