package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxLead is how long before expiry a token is renewed, or a quarter of its life if that is less.
const maxLead = time.Minute

var (
	errSignedOut = errors.New("its sign-in has ended, and its owner must sign in again")
	errStore     = errors.New("the control plane's store failed; its log has the cause")
)

// Token returns an owner's credential for an account, and never another owner's.
// If it can, it returns one other than the one that it replaces.
func (s *Service) Token(of owner.ID, account string, headerOnly bool, replaces string) (oauth.Token, error) {
	k := key{of, account}
	_, grant, err := s.read(k, headerOnly)
	stale := grant.GetAccessToken()
	if due := grant.GetRenews() != nil && time.Now().After(grant.GetRenews().AsTime()); err != nil || stale != replaces && !due {
		return tokenOf(grant), err
	}
	// A refresh token may work only once. So one refresh serves all who ask while
	// it runs, and those who come just after it find its result.
	fresh, err, _ := s.refreshing.Do(k.String()+" "+stale, func() (any, error) {
		held, grant, err := s.read(k, headerOnly)
		if err == nil && grant.GetAccessToken() == stale {
			err = s.refresh(k, held, grant)
		}
		return tokenOf(grant), err
	})
	if err != nil && !errors.Is(err, errSignedOut) && stale != replaces && !expired(grant) {
		return tokenOf(grant), nil
	}
	return fresh.(oauth.Token), err
}

// read gives a stored secret as a grant that never expires.
func (s *Service) read(k key, headerOnly bool) (*beaverv1.Secret, *beaverv1.StoredGrant, error) {
	held, value, err := s.ledger.Vault.Open(k.owner, k.account)
	switch grant := new(beaverv1.StoredGrant); {
	case err != nil:
		return nil, nil, s.storeFailed(err)
	case k.owner == owner.Deployment || !slices.Contains(agent.AccountPurposes(headerOnly), held.GetPurpose()):
		return nil, nil, fmt.Errorf("%s holds none for this use", k.owner)
	case held.GetPurpose() == agent.Grant:
		return held, grant, proto.Unmarshal(value, grant)
	}
	return held, &beaverv1.StoredGrant{AccessToken: string(value)}, nil
}

func (s *Service) refresh(k key, held *beaverv1.Secret, grant *beaverv1.StoredGrant) error {
	if grant.GetRefreshToken() == "" {
		if expired(grant) {
			return s.signOut(held)
		}
		return nil
	}
	account, known := s.Find(k.owner, k.account)
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, s.client(account.added || !known))
	if id, _ := s.fill(ctx, account.provider.GetClientId()); id == grant.GetClientId() { // Its secret may have been replaced.
		current, _ := s.fill(ctx, account.provider.GetClientSecret())
		grant.ClientSecret = cmp.Or(current, grant.GetClientSecret())
	}
	// The library's own refresh cannot name the resource.
	request := clientcredentials.Config{
		ClientID: grant.GetClientId(), ClientSecret: grant.GetClientSecret(), TokenURL: grant.GetTokenEndpoint(), AuthStyle: authStyle(grant),
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {grant.GetRefreshToken()}},
	}
	if grant.GetResource() != "" {
		request.EndpointParams.Set("resource", grant.GetResource())
	}
	token, err := request.Token(ctx)
	if refusal, answered := errors.AsType[*oauth2.RetrieveError](err); answered && ends(refusal, account.provider.GetClientId() == nil) {
		return s.signOut(held)
	} else if err != nil {
		return explain(err, grant.GetClientSecret(), grant.GetRefreshToken())
	}
	return s.keep(k, grant, token, &beaverv1.StoreCommand{IfSecret: held})
}

// ends reports whether no later refresh could work. A configured client's secret can be mended.
func ends(refusal *oauth2.RetrieveError, registered bool) bool {
	switch refusal.ErrorCode {
	case "invalid_client", "unauthorized_client":
		return registered
	case "", "server_error", "temporarily_unavailable", "slow_down":
		return false
	}
	return refusal.Response.StatusCode <= http.StatusForbidden
}

func (s *Service) signOut(held *beaverv1.Secret) error {
	_, _, err := s.ledger.Commit(&beaverv1.StoreCommand{
		Audit:    ledger.Audit(ledger.Unattended, "disconnect", "", fmt.Sprintf("%s of %s, which can no longer be refreshed", held.GetName(), held.GetOwner())),
		IfSecret: held, Kind: &beaverv1.StoreCommand_RemoveSecret{RemoveSecret: held},
	}, nil)
	return cmp.Or(s.storeFailed(err), errSignedOut)
}

// keep puts a token in the grant, and has it on disk before anyone can use it.
func (s *Service) keep(k key, grant *beaverv1.StoredGrant, token *oauth2.Token, command *beaverv1.StoreCommand) error {
	grant.AccessToken, grant.RefreshToken = token.AccessToken, cmp.Or(token.RefreshToken, grant.GetRefreshToken())
	if grant.Expires, grant.Renews = nil, nil; !token.Expiry.IsZero() {
		grant.Expires, grant.Renews = timestamppb.New(token.Expiry), timestamppb.New(token.Expiry.Add(-min(time.Until(token.Expiry)/4, maxLead)))
	}
	encoded, err := proto.Marshal(grant)
	if err != nil {
		return errors.New("the issuer's token is not text")
	}
	_, receipt, err := s.ledger.Commit(command, map[string][]byte{store.SecretLabel(k.owner, k.account): encoded})
	if command.GetPutSecret() != nil { // A call that follows a sign-in must find it, on any worker.
		receipt.Wait(context.Background())
	}
	return s.storeFailed(err)
}

func (s *Service) storeFailed(err error) error {
	if _, conflict := errors.AsType[store.ConflictError](err); err == nil || conflict {
		return err
	}
	s.ledger.Log.Error("the store failed", "error", err)
	return errStore
}

func expired(grant *beaverv1.StoredGrant) bool {
	return grant.GetExpires() != nil && !time.Now().Before(grant.GetExpires().AsTime())
}

func tokenOf(grant *beaverv1.StoredGrant) oauth.Token {
	if grant.GetExpires() == nil {
		return oauth.Token{Text: grant.GetAccessToken()}
	}
	return oauth.Token{Text: grant.GetAccessToken(), Expires: grant.GetExpires().AsTime()}
}

func authStyle(grant *beaverv1.StoredGrant) oauth2.AuthStyle {
	if grant.GetBasicAuth() {
		return oauth2.AuthStyleInHeader
	}
	return oauth2.AuthStyleInParams
}
