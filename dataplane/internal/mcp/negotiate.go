package mcp

import (
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

// negotiate works out which era a Streamable HTTP message belongs to, and holds a
// modern one to the rules about its _meta and the headers that mirror its body.
func (p *peer) negotiate(headerVersion string, m *message) *rpcError {
	meta := m.Params.Meta
	if meta.ProtocolVersion == "" && (headerVersion == "" || slices.Contains(legacyVersions, headerVersion)) {
		return nil
	}
	p.modern, p.session, p.capabilities = true, "", meta.Capabilities
	switch {
	case meta.ProtocolVersion != "" && meta.ProtocolVersion != headerVersion:
		return mismatch("MCP-Protocol-Version")
	case headerVersion != modernVersion:
		return unsupported(headerVersion)
	case !m.isRequest():
		return nil
	case meta.ProtocolVersion == "" || meta.Capabilities.Kind() != '{':
		return errorf(codeInvalidParams,
			"params._meta needs io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities")
	case p.header != nil && (len(p.header["Mcp-Method"]) != 1 || p.header["Mcp-Method"][0] != m.Method): // This one is never wrapped.
		return mismatch("Mcp-Method")
	case (m.Method == "tools/call" || m.Method == "prompts/get") && !p.mirrors("Mcp-Name", m.Params.Name),
		m.Method == "resources/read" && !p.mirrors("Mcp-Name", m.Params.URI):
		return mismatch("Mcp-Name")
	}
	return nil
}

// settle returns the revision that a handshake agrees on.
func settle(requested string) string {
	if slices.Contains(legacyVersions, requested) {
		return requested
	}
	return legacyVersions[0]
}

// mirrors reports whether the header is given once, with the body's value.
func (p *peer) mirrors(header, want string) bool {
	if p.header == nil { // The transport has no headers.
		return true
	}
	text, ok := call.DecodeHeader(p.header[header])
	return ok && text == want
}

func mismatch(header string) *rpcError {
	return errorf(codeHeaderMismatch, "the %s header is missing, or differs from the body", header)
}

func unsupported(requested string) *rpcError {
	err := errorf(codeUnsupportedVersion, "protocol version %.40q is not supported in this form", requested)
	err.Data = encode(struct {
		Supported []string `json:"supported"`
		Requested string   `json:"requested"`
	}{supportedVersions, requested})
	return err
}
