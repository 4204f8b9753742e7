package ledger

import (
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/fleet"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/vault"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Start publishes all that is in the store.
func (l *Ledger) Start() error {
	l.secretsOf, l.Hub.Rejected = map[string][]string{}, l.rejected
	servers, serversErr := l.Store.Servers()
	tokens, tokensErr := l.Store.Tokens()
	var everything store.Outcome
	for _, server := range servers {
		everything.Servers = append(everything.Servers, server.GetCurrent().GetName())
	}
	for _, token := range tokens {
		if time.Now().Before(token.GetExpires().AsTime()) {
			everything.Tokens = append(everything.Tokens, token.GetId())
		}
	}
	if err := l.wholeGateway(&everything); err != nil {
		return err
	}
	change, err := l.changeFor(everything)
	epoch, epochErr := l.Vault.Epoch()
	if err := errors.Join(serversErr, tokensErr, epochErr, err); err != nil {
		return err
	}
	// Whoever had the worker token knows this key, so replacing one replaces the other.
	// A restore does too, or a confirmation could be used again.
	sealKey := &beaverv1.SyncItem_SealKey{SealKey: l.Vault.Fingerprint("seal key", append(epoch, l.Gate.WorkerToken[:]...))}
	err = change.Put(fleet.SealKey, &fleet.Entry{Item: &beaverv1.SyncItem{Body: sealKey}})
	l.Hub.Publish(change)
	return err
}

// changeFor reads the records back from the store, so that workers get the same
// bytes before and after a restart.
func (l *Ledger) changeFor(outcome store.Outcome) (change fleet.Change, err error) {
	change, secrets := fleet.Change{}, outcome.Secrets
	for _, name := range outcome.Servers {
		err = errors.Join(err, l.publishServer(change, name))
		secrets = append(secrets, l.secretsOf[name]...)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		err = errors.Join(err, l.publishSecret(change, name))
	}
	for _, id := range outcome.Tokens {
		err = errors.Join(err, l.publishToken(change, id))
	}
	return change, errors.Join(err, l.publishGateway(change, outcome))
}

func (l *Ledger) publishServer(change fleet.Change, name string) error {
	server, err := l.Store.Server(name)
	if _, removed := errors.AsType[store.NotFoundError](err); err != nil && !removed {
		return err
	}
	var clients []*beaverv1.OAuthClient
	var inUse [3]*beaverv1.SyncServer
	for i, number := range [...]uint32{server.GetCurrent().GetRevision(), store.Canary(server).GetRevision(), server.GetFallback()} {
		if number == 0 {
			continue
		}
		policy := new(beaverv1.Policy)
		if inUse[i], err = l.syncServer(server, number); err == nil {
			err = proto.Unmarshal(inUse[i].GetPolicy(), policy)
		}
		if err != nil {
			return err
		}
		clients = append(clients, policy.GetOauthClients()...)
	}
	l.Minter.Set(name, clients)
	l.Judge.Follow(name, server)
	if l.secretsOf[name] = server.GetSecrets(); l.secretsOf[name] == nil {
		delete(l.secretsOf, name)
	}

	current, canary, fallback := inUse[0], inUse[1], inUse[2]
	change[fleet.ServerKey+name], change[fleet.FallbackKey+name] = nil, nil
	if current == nil {
		return nil
	}
	entry := &fleet.Entry{Item: &beaverv1.SyncItem{Body: &beaverv1.SyncItem_Server{Server: current}}}
	if canary != nil {
		entry.Canary, entry.Percent = &beaverv1.SyncItem{Body: &beaverv1.SyncItem_Server{Server: canary}}, server.GetRollout().GetPercent()
	}
	if fallback != nil {
		err = change.Put(fleet.FallbackKey+name, &fleet.Entry{Item: &beaverv1.SyncItem{Body: &beaverv1.SyncItem_Fallback{Fallback: fallback}}})
	}
	return errors.Join(err, change.Put(fleet.ServerKey+name, entry))
}

func (l *Ledger) syncServer(server *beaverv1.StoredServer, number uint32) (*beaverv1.SyncServer, error) {
	name := server.GetCurrent().GetName()
	stored, err := l.Store.Revision(name, number)
	if err != nil {
		return nil, err
	}
	policy, err := l.Vault.Read(stored.GetPolicy())
	return &beaverv1.SyncServer{
		Name: name, Id: server.GetId(), Revision: number,
		Spec: stored.GetRevision().GetSpec(), Admission: stored.GetRevision().GetAdmission(), Policy: policy,
	}, err
}

// publishSecret gives workers a secret only if a policy reads it there.
func (l *Ledger) publishSecret(change fleet.Change, name string) error {
	change[fleet.SecretKey+name] = nil
	if !l.isRead(name) {
		return nil
	}
	value, err := l.Vault.Secret(owner.Deployment, name, vault.OnWorkers)
	if errors.Is(err, vault.ErrUnusable) {
		return nil
	} else if err != nil {
		return err
	}
	secret := &beaverv1.SyncItem_Secret{Secret: &beaverv1.SyncSecret{Name: name, Value: value}}
	return change.Put(fleet.SecretKey+name, &fleet.Entry{Item: &beaverv1.SyncItem{Body: secret}})
}

func (l *Ledger) isRead(secret string) bool {
	for _, names := range l.secretsOf {
		if slices.Contains(names, secret) {
			return true
		}
	}
	return false
}

func (l *Ledger) publishToken(change fleet.Change, id string) error {
	token, err := l.Store.Token(id)
	l.Gate.Set(id, token)
	if change[fleet.TokenKey+id] = nil; token.GetServers() == nil && token.GetAgent() == "" {
		return err
	}
	return change.Put(fleet.TokenKey+id, &fleet.Entry{Item: &beaverv1.SyncItem{Body: &beaverv1.SyncItem_Caller{Caller: &beaverv1.SyncCaller{
		Id: access.TokenName(token), SecretHash: token.GetSecretHash(), Expires: token.GetExpires(), Servers: token.GetServers().GetNames(), Agent: token.GetAgent(),
	}}}})
}
