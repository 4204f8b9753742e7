package accounts

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// inMemory answers with JSON, or times out if that is empty.
type inMemory func(*http.Request) string

func (answer inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	body, recorder := answer(request), httptest.NewRecorder()
	if body == "" {
		return nil, os.ErrDeadlineExceeded
	}
	recorder.Header().Set("Content-Type", "application/json")
	fmt.Fprint(recorder, body)
	return recorder.Result(), nil
}

func TestDiscoveryNeverLeavesHTTPS(t *testing.T) {
	const metadata = `{"resource":"https://mcp.test","authorization_servers":["https://id.test"],"issuer":"https://id.test",` +
		`"authorization_endpoint":"https://id.test/auth","token_endpoint":"https://id.test/token",` +
		`"registration_endpoint":"https://id.test/register","code_challenge_methods_supported":["S256"]}`
	for _, plain := range []string{"nothing", `id.test"`, "id.test/auth", "id.test/token", "id.test/register"} {
		client := &http.Client{Transport: inMemory(func(*http.Request) string { return strings.ReplaceAll(metadata, "https://"+plain, "http://"+plain) })}
		_, _, err := discover(t.Context(), client, &beaverv1.Provider{Resource: "https://mcp.test"})
		if refused := strings.Contains(fmt.Sprint(err), "does not use https"); refused == (plain == "nothing") || !refused && err != nil {
			t.Errorf("with %s over http, discovery gave %v", plain, err)
		}
	}
}

func TestADeviceAuthenticatesAsConfiguredAndOutlastsATimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var polls []time.Duration
		start := time.Now()
		client := &http.Client{Transport: inMemory(func(r *http.Request) string {
			if id, secret, _ := r.BasicAuth(); id != "id" || secret != "a%2Bb" || r.FormValue("client_secret") != "" {
				t.Errorf("%s had the credentials %q and %q", r.URL, r.Header.Get("Authorization"), r.Form)
			}
			if r.URL.Path == "/device" {
				return `{"device_code":"d","expires_in":600}`
			}
			if polls = append(polls, time.Since(start)); len(polls) == 1 {
				return ""
			}
			return `{"access_token":"t"}`
		})}
		a := &attempt{life: context.WithValue(t.Context(), oauth2.HTTPClient, client), grant: &beaverv1.StoredGrant{BasicAuth: true}}
		a.config = oauth2.Config{ClientID: "id", ClientSecret: "a+b", Endpoint: oauth2.Endpoint{
			DeviceAuthURL: "https://id.test/device", TokenURL: "https://id.test/token", AuthStyle: authStyle(a.grant),
		}}
		device, err := a.authorizeDevice(new(*client), nil)
		if err == nil {
			_, err = a.awaitDevice(device)
		}
		if err != nil || fmt.Sprint(polls) != "[5s 15s]" {
			t.Errorf("it polled at %v, and gave %v", polls, err)
		}
	})
}
