package mcp

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/goccy/go-json/jsontext"
	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// message is a JSON-RPC request, notification or response from a client.
type message struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  params         `json:"params"`
	Result  jsontext.Value `json:"result"`
	Error   jsontext.Value `json:"error"`
}

// params holds the parameters of every method, so that a message is decoded once.
type params struct {
	Meta      meta           `json:"_meta"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	URI       string         `json:"uri"`
	Cursor    string         `json:"cursor"`

	Ref      jsontext.Value `json:"ref"`
	Argument jsontext.Value `json:"argument"`
	Context  jsontext.Value `json:"context"`

	RequestState   string         `json:"requestState"`
	InputResponses jsontext.Value `json:"inputResponses"`

	ProtocolVersion string         `json:"protocolVersion"`
	Capabilities    jsontext.Value `json:"capabilities"`
	RequestID       jsontext.Value `json:"requestId"`
	Notifications   *subscription  `json:"notifications"`
}

type meta struct {
	ProtocolVersion string         `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities    jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities"`
	LogLevel        string         `json:"io.modelcontextprotocol/logLevel"`
	ProgressToken   jsontext.Value `json:"progressToken"`
	Traceparent     string         `json:"traceparent"`
	Tracestate      string         `json:"tracestate"`
}

func (m *message) isRequest() bool  { return m.Method != "" && m.ID != nil }
func (m *message) isResponse() bool { return m.Method == "" }

// parse decodes one message. On failure the message holds the id, if one can be found.
func parse(body []byte) (*message, *rpcError) {
	m := new(message)
	err := json.Unmarshal(body, m)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && jsontext.Pointer("/params/arguments").Contains(syntax.JSONPointer) {
		// A repeated key or a broken escape in the arguments is the model's mistake.
		// The pipeline refuses it with a result that the model gets to read.
		*m = message{}
		err = json.Unmarshal(body, m, rawjson.Lenient...)
	}
	if err != nil {
		return rejection(body, err)
	}
	if m.ID != nil && !isID(m.ID) && !m.isResponse() {
		return &message{}, errorf(codeInvalidRequest, "an id must be a string or a number")
	}
	if m.JSONRPC != "2.0" || m.isResponse() && m.Result == nil && m.Error == nil {
		return &message{ID: findID(body)}, errorf(codeInvalidRequest, `a message needs "jsonrpc":"2.0" and a method`)
	}
	return m, nil
}

// maxBatch is how many messages a batch may hold.
const maxBatch = 64

func isBatch(input []byte) bool { return rawjson.Kind(input) == '[' && rawjson.IsValid(input) }

// splitBatch takes version to be one that has batches when it is not known.
func splitBatch(input []byte, version string) ([][]byte, *rpcError) {
	if version > "2025-03-26" {
		return nil, errorf(codeInvalidRequest, "batches ended with revision 2025-03-26")
	}
	var batch [][]byte
	for element := range rawjson.Elements(input) {
		if batch = append(batch, element); len(batch) > maxBatch {
			break
		}
	}
	if len(batch) == 0 || len(batch) > maxBatch {
		return nil, errorf(codeInvalidRequest, "a batch holds 1 to %d messages", maxBatch)
	}
	return batch, nil
}

func rejection(body []byte, err error) (*message, *rpcError) {
	if !jsontext.Value(body).IsValid(rawjson.Lenient...) {
		return &message{}, errorf(codeParse, "the body is not JSON: %v", rawjson.Check(body))
	}
	m := &message{ID: findID(body)}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return m, errorf(codeInvalidRequest, "%v", rawjson.Check(body))
	case jsontext.Pointer("/params").Contains(semantic.JSONPointer):
		return m, errorf(codeInvalidParams, "%.200s has the wrong type", semantic.JSONPointer)
	}
	return m, errorf(codeInvalidRequest, "this is not a JSON-RPC message")
}

func findID(body []byte) jsontext.Value {
	if id := jsontext.Value(rawjson.Member(body, "id")); isID(id) && id.IsValid() {
		return id.Clone()
	}
	return nil
}

func isID(id jsontext.Value) bool { return id.Kind() == '"' || id.Kind() == '0' }

const (
	codeParse              = -32700
	codeInvalidRequest     = -32600
	codeMethodNotFound     = -32601
	codeInvalidParams      = -32602
	codeInternal           = -32603
	codeLegacyNoResource   = -32002
	codeHeaderMismatch     = call.CodeHeaderMismatch
	codeMissingCapability  = -32021
	codeUnsupportedVersion = -32022
)

type rpcError struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

func errorf(code int, format string, args ...any) *rpcError {
	return &rpcError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// status is the error's HTTP status. Older revisions send most errors with 200.
func (e *rpcError) status(modern bool) int {
	switch {
	case e.Code == codeParse || e.Code == codeInvalidRequest || e.Code == codeUnsupportedVersion:
		return http.StatusBadRequest
	case !modern:
		return http.StatusOK
	case e.Code == codeMethodNotFound:
		return http.StatusNotFound
	case e.Code == codeInternal:
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}
