// Package mcpclient talks to other MCP servers, in either protocol era, over
// Streamable HTTP, HTTP+SSE or a command's standard streams.
//
// Messages stay bytes throughout, so that a result reaches its caller as it was sent.
package mcpclient

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// Message is a JSON-RPC message from an upstream. Its parts are slices of the
// bytes that it was read from.
type Message struct {
	ID     []byte
	Method string
	Params []byte
	// Result holds a result's members, in order.
	Result call.Arguments
	Error  *Error

	size int
}

// Error is a JSON-RPC error from an upstream.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }

const codeMethodNotFound = -32601

// IsResponse reports whether the message answers a request.
func (m *Message) IsResponse() bool { return m.Method == "" }

var errNotJSONRPC = errors.New("it sent something that is not a JSON-RPC message")

// parse checks a message and takes it apart, in one pass.
func parse(data []byte) (*Message, error) {
	data = rawjson.OneLine(bytes.TrimSpace(data))
	m, err := split(data)
	if err == nil {
		return m, nil
	}
	if mended, ok := rawjson.Mend(data); ok {
		return split(mended)
	}
	return nil, errNotJSONRPC
}

// inbox hands out messages one at a time. Revision 2025-03-26 lets a server send them in batches.
type inbox struct{ batch [][]byte }

func (b *inbox) next(read func() ([]byte, error)) (data []byte, err error) {
	for len(b.batch) == 0 {
		data, err = read()
		if data = bytes.TrimSpace(data); err != nil || rawjson.Kind(data) != '[' || !rawjson.IsValid(data) {
			return data, err
		}
		b.batch = slices.Collect(rawjson.Elements(bytes.Clone(data)))
	}
	data, b.batch = b.batch[0], b.batch[1:]
	return data, nil
}

func split(data []byte) (*Message, error) {
	r := rawjson.NewReader(data, jsontext.AllowDuplicateNames(true))
	defer r.Close()
	m := &Message{size: len(data)}
	err := r.EachMember(func(name []byte) error {
		if string(name) == "result" && r.PeekKind() != 'n' {
			m.Result = make(call.Arguments, 0, 4)
			return r.EachMember(func(name []byte) error {
				value, err := r.ReadValue()
				m.Result = append(m.Result, call.Argument{Name: string(name), JSON: value})
				return err
			})
		}
		value, err := r.ReadValue()
		switch string(name) {
		case "id":
			m.ID = value
		case "method":
			m.Method = rawjson.Text(value)
		case "params":
			m.Params = value
		case "error":
			err = errors.Join(err, json.Unmarshal(value, &m.Error))
		}
		return err
	})
	if err != nil || r.End() != nil || m.IsResponse() && m.Result == nil && m.Error == nil {
		return nil, errNotJSONRPC
	}
	return m, nil
}

// requestID reads one of our own ids, which are numbers from 1.
func requestID(id []byte) int64 {
	number, _ := strconv.ParseInt(rawjson.Text(id), 10, 64)
	return number
}

// notification encodes one, with the given members as its params.
func notification(method, members string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{%s}}`, method, members)
}

// response encodes our answer to an upstream's request. A nil result declines it.
func response(id, result []byte) []byte {
	if result == nil {
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"the client cannot answer this request"}}`, id, codeMethodNotFound)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, rawjson.OneLine(result))
}
