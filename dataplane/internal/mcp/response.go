package mcp

import (
	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// members is the inside of a JSON object. Results are joined from such pieces,
// most of which were encoded when the policy was loaded.
type members []byte

// membersOf encodes a struct of ours, which cannot fail.
func membersOf(value any) members {
	object := encode(value)
	return object[1 : len(object)-1]
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		panic(err)
	}
	return encoded
}

// response answers a request with an error, or else with a result.
type response struct {
	err *rpcError

	result members
	// cacheable results carry the fields that say who may keep them, and for how long.
	cacheable bool
	// volatile ones are an upstream's, which may change at any time.
	volatile bool
	tool     *call.Result
	// asks marks a result that is a question.
	asks bool
	// meta replaces a modern result's usual _meta.
	meta members

	// to and id are set when it is sent.
	to *peer
	id []byte
}

func failure(code int, format string, args ...any) response {
	return response{err: errorf(code, format, args...)}
}

// answering addresses the response to a request, and so makes it ready to send.
func (r *response) answering(p *peer, id []byte) wire.Message {
	r.to, r.id = p, id
	return r
}

// Size implements wire.Message.
func (r *response) Size() int {
	size := 512 + len(r.id) + len(r.result) + len(r.to.endpoint.serverMeta)
	if r.tool != nil {
		size += r.tool.Size()
	}
	return size
}

// Append implements wire.Message.
func (r *response) Append(dst []byte, spill rawjson.Spill) []byte {
	p, id := r.to, r.id
	if dst = append(dst, `{"jsonrpc":"2.0"`...); id != nil {
		dst = append(append(dst, `,"id":`...), id...)
	} else if !p.modern { // JSON-RPC has null for an id that cannot be read. Modern MCP has no null id.
		dst = append(dst, `,"id":null`...)
	}
	if r.err != nil {
		return append(append(append(dst, `,"error":`...), encode(r.err)...), '}')
	}
	dst = spill.Append(append(dst, `,"result":{`...), r.result)
	var meta members
	if p.modern {
		if meta = r.meta; meta == nil {
			meta = p.endpoint.serverMeta
		}
	}
	if r.tool != nil {
		dst = r.tool.AppendMembers(dst, meta, spill)
	} else if meta != nil {
		dst = append(append(append(rawjson.AppendComma(dst), `"_meta":{`...), meta...), '}')
	}
	switch {
	case r.cacheable && r.volatile:
		dst = append(rawjson.AppendComma(dst), `"ttlMs":0,"cacheScope":"private"`...)
	case r.cacheable:
		dst = append(rawjson.AppendComma(dst), p.endpoint.cacheFields...)
	}
	switch {
	case r.asks:
		dst = append(dst, `,"resultType":"input_required"`...)
	case p.modern:
		dst = append(dst, `,"resultType":"complete"`...)
	}
	return append(dst, "}}"...)
}

func (r *response) release() {
	if r.tool != nil {
		r.tool.Release()
	}
}

// answer sends a response on the peer's stream.
func (p *peer) answer(id []byte, r *response) {
	defer r.release()
	_ = p.stream.Event("message", r.answering(p, id)) // A client that has gone cannot be told.
}

// outgoing is a notification, or a request to the client.
type outgoing[Params any] struct {
	JSONRPC string `json:"jsonrpc"`
	ID      string `json:"id,omitzero"`
	Method  string `json:"method"`
	Params  Params `json:"params,omitzero"`
}
