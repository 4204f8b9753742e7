package accounts

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
)

// CallbackPath starts the path at which a browser comes back from an issuer.
const CallbackPath = "/oauth/callback/"

// ServeHTTP ends a sign-in. It needs no token: the state is the proof, once.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Referrer-Policy", "no-referrer")
	a, err := s.redeem(strings.TrimPrefix(r.URL.Path, CallbackPath), r.URL.Query())
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, "The sign-in failed: %v.\n", err)
		return
	}
	fmt.Fprintf(w, "%s is now connected to %s. You can close this page.\n", a.owner, a.to.Name)
}

func (s *Service) redeem(callback string, answer url.Values) (*attempt, error) {
	s.mu.Lock()
	a := s.byState[answer.Get("state")]
	delete(s.byState, answer.Get("state"))
	s.mu.Unlock()
	if a == nil || a.life.Err() != nil {
		return nil, errors.New("this link has been used or has expired; ask for a new one")
	}
	defer a.cancel()
	named := answer.Has("iss") && a.issuer.Issuer != "" || a.issuer.NamesItself
	switch {
	case callback != a.to.callback || named && answer.Get("iss") != a.issuer.Issuer:
		return nil, errors.New("the answer is not from the issuer that was asked")
	case answer.Get("code") == "":
		return nil, fmt.Errorf("the issuer answered %.100q", answer.Get("error"))
	}
	token, err := a.config.Exchange(a.life, answer.Get("code"), a.options(oauth2.VerifierOption(a.verifier))...)
	return a, s.finish(a, token, err)
}
