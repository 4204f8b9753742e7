package console

import (
	"crypto/subtle"
	"net"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

const signInPath = Root + "sign-in"

// Link returns a path that signs its first visitor in with the token.
func (c *Console) Link(token string) string {
	return signInPath + "?code=" + c.sessions.open(token, true)
}

// cookie is named for its port, since browsers share cookies between a host's ports.
func cookie(r *http.Request, value string) *http.Cookie {
	_, port, _ := net.SplitHostPort(r.Host)
	return &http.Cookie{
		Name: "beaver" + port, Value: value, Path: Root, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	}
}

// principal is asked on every request, so that revoking a token ends its sessions.
func (c *Console) principal(secret string) (access.Principal, error) {
	principal, err := c.gate.Authenticate([]string{"Bearer " + secret})
	if err == nil && principal.Kind == token.Worker {
		err = status.Error(codes.Unauthenticated, "the worker token does not open the console")
	}
	return principal, err
}

func (c *Console) showSignIn(w http.ResponseWriter, r *http.Request) {
	v := &visit{ResponseWriter: w, Request: r}
	if !r.URL.Query().Has("code") {
		v.show(http.StatusOK, "sign-in", "Sign in", "")
	} else if link, ok := c.sessions.use(r.URL.Query().Get("code"), true); ok {
		c.admit(v, link.token)
	} else {
		v.show(http.StatusUnauthorized, "sign-in", "Sign in", "That link has been used, or has expired")
	}
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	c.admit(&visit{ResponseWriter: w, Request: r}, strings.TrimSpace(r.PostFormValue("token")))
}

func (c *Console) admit(v *visit, secret string) {
	if _, err := c.principal(secret); err != nil {
		v.show(http.StatusUnauthorized, "sign-in", "Sign in", sentence(status.Convert(err).Message()))
		return
	}
	http.SetCookie(v, cookie(v.Request, c.sessions.open(secret, false)))
	v.goTo(Root)
}

func (c *Console) signOut(v *visit) error {
	c.sessions.close(v.session.id)
	gone := cookie(v.Request, "")
	gone.MaxAge = -1
	http.SetCookie(v, gone)
	v.goTo(signInPath)
	return nil
}

// handler answers a visitor who is signed in. Its error is one of the admin API's.
type handler func(*visit) error

func (c *Console) signedIn(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{ResponseWriter: w, Request: r}
		sent, err := r.Cookie(cookie(r, "").Name)
		if err == nil {
			v.session, _ = c.sessions.use(sent.Value, false)
			v.principal, err = c.principal(v.session.token)
		}
		if err != nil {
			v.goTo(signInPath)
			return
		}
		v.Request = r.WithContext(access.With(r.Context(), v.principal))
		if r.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(v.PostFormValue("csrf")), []byte(v.session.csrf)) == 0 {
			err = status.Error(codes.PermissionDenied, "this form is not from your session; load the page again")
		} else {
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}
