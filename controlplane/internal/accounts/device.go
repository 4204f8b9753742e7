package accounts

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
)

// authorizeDevice authenticates the client as the token endpoint would have it
// (RFC 8628, section 3.1). The library sends no secret.
func (a *attempt) authorizeDevice(client *http.Client, extras []oauth2.AuthCodeOption) (*oauth2.DeviceAuthResponse, error) {
	if a.grant.GetBasicAuth() {
		client.Transport = basicAuth{client.Transport, a.config.ClientID, a.config.ClientSecret}
	} else if a.config.ClientSecret != "" {
		extras = append(extras, oauth2.SetAuthURLParam("client_secret", a.config.ClientSecret))
	}
	return a.config.DeviceAuth(context.WithValue(a.life, oauth2.HTTPClient, client), a.options(extras...)...)
}

type basicAuth struct {
	next       http.RoundTripper
	id, secret string
}

func (b basicAuth) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.SetBasicAuth(url.QueryEscape(b.id), url.QueryEscape(b.secret))
	return b.next.RoundTrip(request)
}

// awaitDevice polls on, at half the rate, when the issuer gives no answer (section 3.5).
// The library would give up, while the person is still typing the code.
func (a *attempt) awaitDevice(device *oauth2.DeviceAuthResponse) (*oauth2.Token, error) {
	const defaultInterval = 5
	if device.Interval <= 0 {
		device.Interval = defaultInterval
	}
	for ; ; device.Interval *= 2 {
		token, err := a.config.DeviceAccessToken(a.life, device, a.options()...)
		refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
		_, unreachable := errors.AsType[*url.Error](err)
		if !unreachable && (!answered || refusal.Response.StatusCode < http.StatusInternalServerError) {
			return token, err
		}
	}
}
