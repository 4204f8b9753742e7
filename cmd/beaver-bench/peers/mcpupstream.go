package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
)

// mcpUpstreamHandler is the MCP server behind the proxies. It shares a core with the
// load, so it does the least that it can: a slower one would leave a fast proxy idle.
func mcpUpstreamHandler(api *upstream) http.Handler {
	var results sync.Map // A thing's id to its result.
	result := func(r *http.Request, id string) ([]byte, error) {
		if known, ok := results.Load(id); ok {
			return known.([]byte), nil
		}
		body, err := api.getThing(r.Context(), id)
		if err != nil {
			return nil, err
		}
		text, err := json.Marshal(string(body))
		fresh := fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"structuredContent":%s}`, text, body)
		results.Store(id, fresh)
		return fresh, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Arguments struct{ ID string } }
		}
		var answer []byte
		err := json.NewDecoder(r.Body).Decode(&request)
		switch {
		case err != nil:
		case r.Header.Get("Authorization") != api.authorization:
			err = errors.New("the credential is missing")
		case request.Method == "initialize":
			answer = []byte(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"things","version":"1"}}`)
		case request.ID == nil:
			w.WriteHeader(http.StatusAccepted)
			return
		case request.Method == "tools/list":
			answer = fmt.Appendf(nil, `{"tools":[{"name":%q,"description":%q,"inputSchema":%s}]}`, toolName, toolDescription, inputSchema)
		case request.Method == "tools/call":
			answer, err = result(r, request.Params.Arguments.ID)
		default:
			err = errors.New("there is no such method")
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		head := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":`, request.ID)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(head)+len(answer)+1))
		fmt.Fprintf(w, "%s%s}", head, answer)
	})
}
