package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestAServerCannotMoveAClientsSecretToAnotherIssuer(t *testing.T) {
	r := newRig(t)
	var named atomic.Pointer[provider]
	named.Store(r.provider())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintf(w, `{"resource":"http://%s","authorization_servers":[%q]}`, request.Host, named.Load().url)
	}))
	defer server.Close()
	r.configure(files{"config.yaml": fmt.Sprintf("oauth: {providers: {mail: {resource: %q, client_id: id, client_secret: a-long-secret}}}", server.URL)})
	user := r.token("user:default/@u").GetSecret()
	holds(t, r.api(user, "POST", "/connections/mail", "").body, named.Load().url+"/auth")
	r.api(user, "DELETE", "/connections/mail", "")
	named.Store(r.provider())
	holds(t, r.api(user, "POST", "/connections/mail", "").body, "now names the issuer")
}
