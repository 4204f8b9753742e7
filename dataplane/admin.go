package dataplane

import (
	"net/http"

	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// description is the reply of /admin/describe. It holds no URL and no secret.
type description struct {
	Server struct {
		Name     string `json:"name"`
		Spec     string `json:"spec"`
		SpecPath string `json:"specPath,omitzero"`
	} `json:"server"`
	Transport  transportDescription `json:"transport"`
	Projection struct {
		ToolCount int      `json:"toolCount"`
		Tools     []string `json:"tools"`
	} `json:"projection"`
	Upstreams []upstreamDescription `json:"upstreams,omitzero"`
	Config    configDescription     `json:"config"`
	Reload    reloadDescription     `json:"reload"`
}

type transportDescription struct {
	Mode        string `json:"mode"`
	MCPPath     string `json:"mcpPath"`
	APIPrefix   string `json:"apiPrefix"`
	InboundAuth string `json:"inboundAuth"`
	HealthPath  string `json:"healthPath"`
	AdminPath   string `json:"adminPath"`
}

type upstreamDescription struct {
	Kind string `json:"kind"`
	Mode string `json:"mode"`
	Auth string `json:"auth,omitzero"`
}

type configDescription struct {
	AuthScheme    string   `json:"authScheme"`
	AuthHeader    string   `json:"authHeader,omitzero"`
	AuthPrefix    string   `json:"authPrefix,omitzero"`
	OAuth2Clients []string `json:"oauth2Clients,omitzero"`
	BaseURLMode   string   `json:"baseUrlMode"`
	RestrictCount int      `json:"restrictCount"`
}

type reloadDescription struct {
	Mode     string `json:"mode"`
	Endpoint string `json:"endpoint"`
	Status   string `json:"status"`
	Error    string `json:"error,omitzero"`
}

func (w *Worker) serveDescribe(out http.ResponseWriter, r *http.Request, server *Server) {
	if !w.admitAdmin(out, r) || !wire.AllowMethod(out, r, http.MethodGet) {
		return
	}
	definition := server.definition
	d := description{
		Transport: transportDescription{"streamable-http", "/mcp", "/api/", "deployment-owned", "/healthz", "/admin"},
		Config:    configDescription{AuthScheme: "none", BaseURLMode: "unset", RestrictCount: countRestrictions(definition.Policy)},
		Reload:    w.reloadState(),
	}
	if !definition.Public {
		d.Transport.InboundAuth = "bearer-token"
	}
	d.Server.Name, d.Server.Spec, d.Server.SpecPath = definition.Name, ir.Stem(definition.Spec), definition.SpecPath
	d.Projection.Tools = server.endpoint.ToolNames()
	d.Projection.ToolCount = len(d.Projection.Tools)
	for _, client := range definition.Policy.GetOauthClients() {
		d.Config.OAuth2Clients = append(d.Config.OAuth2Clients, client.GetName())
	}
	for _, upstream := range definition.Policy.GetUpstreams() {
		if api := upstream.GetHttp(); api != nil {
			d.Config.describeAPI(api)
			d.Upstreams = append(d.Upstreams, upstreamDescription{Kind: "base-url", Mode: d.Config.BaseURLMode})
		} else if upstream.GetDatabase() != nil {
			d.Upstreams = append(d.Upstreams, upstreamDescription{Kind: "database", Mode: "pgx"})
		} else if proxied := upstream.GetMcp(); proxied != nil {
			d.Upstreams = append(d.Upstreams, d.Config.describeProxy(proxied))
		} else if upstream.GetSsm() != nil {
			d.Upstreams = append(d.Upstreams, upstreamDescription{Kind: "aws-ssm", Mode: "sdk"})
		} else if upstream.GetS3() != nil {
			d.Upstreams = append(d.Upstreams, upstreamDescription{Kind: "aws-s3", Mode: "sdk"})
		}
	}
	writeAdmin(out, http.StatusOK, d)
}

func (c *configDescription) describeAPI(api *beaverv1.HttpUpstream) {
	c.BaseURLMode = "value-chain"
	if sources := api.GetBaseUrl().GetSources(); len(sources) == 1 && sources[0].GetLiteral() != "" {
		c.BaseURLMode = "static"
	}
	for _, credential := range api.GetCredentials() {
		c.AuthScheme, c.AuthHeader, c.AuthPrefix = "header-token", credential.GetHeader(), credential.GetPrefix()
		switch {
		case credential.GetQuery() != "":
			c.AuthScheme = "query-param"
		case c.AuthHeader == "Authorization" && c.AuthPrefix == "Bearer ":
			c.AuthScheme = "bearer"
		}
	}
}

func (c *configDescription) describeProxy(upstream *beaverv1.McpUpstream) upstreamDescription {
	for _, header := range upstream.GetEndpoint().GetHeaders() {
		c.AuthScheme, c.AuthHeader = "header-token", header.GetName()
	}
	d := upstreamDescription{Kind: "mcp", Mode: "streamable-http", Auth: c.AuthScheme}
	if upstream.GetCommand() != nil {
		d.Mode = "stdio"
	} else if upstream.GetEndpoint().GetProtocol() == beaverv1.McpEndpoint_PROTOCOL_SSE {
		d.Mode = "sse"
	}
	return d
}

// countRestrictions counts a rule once, however many tools it binds.
func countRestrictions(policy *beaverv1.Policy) int {
	distinct := map[string]bool{}
	for _, tool := range policy.GetTools() {
		for _, restriction := range tool.GetControls().GetRestrictions() {
			distinct[restriction.String()] = true
		}
	}
	return len(distinct)
}

func (w *Worker) reloadState() reloadDescription {
	if w.config.Reload == nil {
		return reloadDescription{Mode: "push", Endpoint: "/admin/reload", Status: "push-required"}
	}
	return reloadDescription{Mode: "live", Endpoint: "/admin/reload", Status: "ready"}
}

func (w *Worker) serveReload(out http.ResponseWriter, r *http.Request) {
	if !w.admitAdmin(out, r) || !wire.AllowMethod(out, r, http.MethodPost) {
		return
	}
	state, status := w.reloadState(), http.StatusOK
	if w.config.Reload == nil {
		status = http.StatusConflict
	} else if err := w.config.Reload(); err != nil {
		status, state.Status, state.Error = http.StatusUnprocessableEntity, "rejected", err.Error()
	} else {
		state.Status = "reloaded"
	}
	writeAdmin(out, status, state)
}

func writeAdmin(out http.ResponseWriter, status int, reply any) {
	body, _ := json.Marshal(reply, rawjson.Lenient...) // Strings and numbers always encode.
	wire.WriteJSON(out, status, body)
}
