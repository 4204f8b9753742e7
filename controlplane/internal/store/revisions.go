package store

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	running  = beaverv1.RolloutState_ROLLOUT_STATE_RUNNING
	promoted = beaverv1.RolloutState_ROLLOUT_STATE_PROMOTED
	aborted  = beaverv1.RolloutState_ROLLOUT_STATE_ABORTED
)

// CheckPush says whether a server, which may be nil, meets a command's conditions.
func CheckPush(server *beaverv1.StoredServer, command *beaverv1.AddRevisionCommand) error {
	name, head := command.GetRevision().GetRevision().GetName(), Head(server).GetRevision()
	switch {
	case command.IfRevision != nil && command.GetIfRevision() != head && server == nil:
		return ConflictError(fmt.Sprintf("there is no server %q, so it is not at revision %d", name, command.GetIfRevision()))
	case command.IfRevision != nil && command.GetIfRevision() != head:
		return ConflictError(fmt.Sprintf("%s is at revision %d, pushed by %s, and not at %d", name, head, Head(server).GetPushedBy(), command.GetIfRevision()))
	case command.IfCurrent != nil && command.GetIfCurrent() != server.GetCurrent().GetRevision():
		return ConflictError(name + " was changed at the same moment; try again")
	case command.GetCanaryPercent() > 0 && server == nil:
		return ConflictError(name + " is new, so the other workers would have nothing to serve; push its first revision to all of them")
	}
	return nil
}

func (w *write) addRevision(command *beaverv1.AddRevisionCommand) (err error) {
	next, percent := proto.CloneOf(command.GetRevision()), command.GetCanaryPercent()
	name := next.GetRevision().GetName()
	if w.Server, err = servers.Get(w.tx, name); err != nil {
		return err
	}
	if err := CheckPush(w.Server, command); err != nil {
		return err
	}
	if !sealed.Has(w.tx, next.GetPolicy()) {
		return ConflictError(name + " was removed at the same moment")
	}
	if w.Server == nil {
		w.Server = &beaverv1.StoredServer{Id: command.GetServerId()}
	}
	server, canary := w.Server, Canary(w.Server)
	isCurrent, currentErr := w.equals(server.GetCurrent(), next)
	isCanary, canaryErr := w.equals(canary, next)

	switch err = errors.Join(currentErr, canaryErr); {
	case err != nil:
	case isCanary && percent == server.GetRollout().GetPercent(), isCurrent && canary == nil:
		w.Revision, err = Head(server), errUnchanged
	case isCanary && percent > 0:
		w.Revision, server.Rollout.Percent = canary, percent
	case isCanary:
		w.Revision, err = canary, w.settle(promoted, "")
	case isCurrent:
		w.Revision, err = server.GetCurrent(), w.settle(aborted, "the current revision was pushed again")
	default:
		err = w.advance(next, percent)
	}
	if err != nil {
		return err
	}
	return w.putServer()
}

// equals reports whether a stored revision, which may be nil, has the same content as next.
func (w *write) equals(revision *beaverv1.Revision, next *beaverv1.StoredRevision) (bool, error) {
	if revision == nil {
		return false, nil
	}
	stored, err := getRevision(w.tx, revision.GetName(), revision.GetRevision())
	return stored.GetPolicy() == next.GetPolicy() &&
		slices.EqualFunc(stored.GetFiles(), next.GetFiles(), func(a, b *beaverv1.StoredFile) bool { return proto.Equal(a, b) }) &&
		proto.Equal(revision.GetAdmission(), next.GetRevision().GetAdmission()), err
}

// advance numbers a revision, and makes it current or a canary.
func (w *write) advance(next *beaverv1.StoredRevision, percent uint32) error {
	server := w.Server
	server.Latest++
	w.Revision = next.GetRevision()
	w.Revision.Revision, w.Revision.Replaces = server.GetLatest(), server.GetCurrent().GetRevision()
	if Canary(server) != nil {
		if err := w.settle(aborted, fmt.Sprintf("revision %d took its place", server.GetLatest())); err != nil {
			return err
		}
	}
	if percent > 0 {
		server.Rollout = &beaverv1.Rollout{Canary: w.Revision, Percent: percent, State: running}
	} else {
		server.Current, server.Fallback = w.Revision, 0
	}
	server.Secrets = slices.Compact(slices.Sorted(slices.Values(append(server.Secrets, next.GetSecrets()...))))
	return revisions.Put(w.tx, revisionKey(w.Revision.GetName(), server.GetLatest()), next)
}

func (w *write) endRollout(command *beaverv1.EndRolloutCommand) (err error) {
	if w.Server, err = getServer(w.tx, command.GetServer()); err != nil {
		return err
	}
	w.Revision = Canary(w.Server)
	if w.Revision == nil || command.GetRevision() != 0 && command.GetRevision() != w.Revision.GetRevision() {
		return ConflictError(command.GetServer() + " has no canary running")
	}
	return errors.Join(w.settle(command.GetState(), command.GetReason()), w.putServer())
}

// settle ends the running rollout.
func (w *write) settle(state beaverv1.RolloutState, reason string) error {
	rollout := w.Server.GetRollout()
	rollout.State, rollout.Reason = state, reason
	canary := rollout.GetCanary()
	if state == promoted {
		w.Server.Current, w.Server.Fallback = canary, 0
		return nil
	}
	stored, err := getRevision(w.tx, canary.GetName(), canary.GetRevision())
	if err != nil {
		return err
	}
	stored.Revision.Note = "aborted: " + reason
	return revisions.Put(w.tx, revisionKey(canary.GetName(), canary.GetRevision()), stored)
}

func (w *write) keepRevision(command *beaverv1.KeepRevisionCommand) (err error) {
	if w.Server, err = getServer(w.tx, command.GetServer()); err != nil {
		return err
	}
	kept := command.GetKept()
	if command.GetRejected() != w.Server.GetCurrent().GetRevision() || kept <= w.Server.GetFallback() ||
		!revisions.Has(w.tx, revisionKey(command.GetServer(), kept)) {
		return errUnchanged
	}
	w.Server.Fallback = kept
	return w.putServer()
}

func (w *write) putServer() error {
	name := w.Server.GetCurrent().GetName()
	w.Servers = append(w.Servers, name)
	return servers.Put(w.tx, name, w.Server)
}

func (w *write) removeServer(name string) error {
	server, err := getServer(w.tx, name)
	if err != nil {
		return err
	}
	w.Servers, w.Secrets = []string{name}, server.GetSecrets()
	return errors.Join(
		w.forgetInTokens(name),
		revisions.Delete(w.tx, revisions.Keys(w.tx, name+"/")...),
		sealed.Delete(w.tx, sealed.Keys(w.tx, ServerLabel(name, ""))...),
		servers.Delete(w.tx, name),
	)
}
