package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// An actor is an ordinary MCP client, for requests that are not under load.
type actor struct{ addr, path, token string }

func (d *deployment) actAs(ctx context.Context, addr, id string) (actor, error) {
	token, err := d.newToken(ctx, "agent:"+id)
	return actor{addr, "/agents/" + url.PathEscape(id) + "/mcp", token}, err
}

func (a actor) ask(method, params string) (string, error) {
	request, err := http.NewRequest(http.MethodPost, "http://"+a.addr+a.path, strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)))
	if err != nil {
		return "", err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + a.token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || bytes.Contains(body, []byte(`"isError"`))) {
		err = fmt.Errorf("%s answered %.300s", method, body)
	}
	return string(body), err
}
