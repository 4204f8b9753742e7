package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxRevisionsShown keeps a long history from making a long page. Older ones have their own pages.
const maxRevisionsShown = 50

func (c *Console) overview(v *visit) (err error) {
	if v.principal.Kind != token.Admin {
		v.goTo(Root + "approvals")
		return nil
	}
	var data struct {
		*beaverv1.ListServersResponse
		Activity activity
	}
	if data.ListServersResponse, err = c.admin.ListServers(v.Context(), new(beaverv1.ListServersRequest)); err != nil {
		return err
	}
	if data.Activity, err = c.activity(v.Context(), ""); err == nil {
		render(v, http.StatusOK, "overview", "Servers", data)
	}
	return err
}

func (c *Console) server(v *visit) (err error) {
	ctx, name := v.Context(), v.PathValue("name")
	var data struct {
		Server   *beaverv1.GetServerResponse
		History  *beaverv1.ListRevisionsResponse
		Rollout  *beaverv1.GetRolloutResponse
		Activity activity
	}
	if data.Server, err = c.admin.GetServer(ctx, &beaverv1.GetServerRequest{Name: name}); err != nil {
		return err
	}
	if data.History, err = c.admin.ListRevisions(ctx, &beaverv1.ListRevisionsRequest{Name: name}); err != nil {
		return err
	}
	slices.Reverse(data.History.Revisions)
	data.History.Revisions = data.History.Revisions[:min(len(data.History.GetRevisions()), maxRevisionsShown)]
	if data.History.GetCanary() != 0 {
		if data.Rollout, err = c.admin.GetRollout(ctx, &beaverv1.GetRolloutRequest{Name: name}); err != nil {
			return err
		}
	}
	if data.Activity, err = c.activity(ctx, name); err == nil {
		render(v, http.StatusOK, "server", name, data)
	}
	return err
}

func revisionIn(v *visit) (uint32, error) {
	number, err := strconv.ParseUint(v.PathValue("revision"), 10, 32)
	if err != nil || number == 0 {
		return 0, notFound(v)
	}
	return uint32(number), nil
}

func (c *Console) revision(v *visit) error {
	ctx, name := v.Context(), v.PathValue("name")
	number, err := revisionIn(v)
	if err != nil {
		return err
	}
	var data struct {
		*beaverv1.GetServerResponse
		// Made is what the revision changed, and Undo what going back to it would.
		Made, Undo *beaverv1.DiffRevisionsResponse
	}
	if data.GetServerResponse, err = c.admin.GetServer(ctx, &beaverv1.GetServerRequest{Name: name, Revision: number}); err != nil {
		return err
	}
	if data.Made, err = c.admin.DiffRevisions(ctx, &beaverv1.DiffRevisionsRequest{Name: name, To: number}); err != nil {
		return err
	}
	current, err := c.currentRevision(v)
	if err == nil && current != number {
		data.Undo, err = c.admin.DiffRevisions(ctx, &beaverv1.DiffRevisionsRequest{Name: name, From: current, To: number})
	}
	if err == nil {
		render(v, http.StatusOK, "revision", fmt.Sprintf("%s, revision %d", name, number), data)
	}
	return err
}

func (c *Console) currentRevision(v *visit) (uint32, error) {
	server, err := c.admin.GetServer(v.Context(), &beaverv1.GetServerRequest{Name: v.PathValue("name")})
	return server.GetServer().GetRevision(), err
}

func (c *Console) rollBack(v *visit) error {
	number, err := revisionIn(v)
	if err != nil {
		return err
	}
	// The person has read a diff from one revision, and agreed to that alone.
	if current, err := c.currentRevision(v); err != nil {
		return err
	} else if v.PostFormValue("from") != fmt.Sprint(current) {
		return status.Errorf(codes.Aborted, "the server has moved on to revision %d since you loaded the page; look again", current)
	}
	done, err := c.admin.Rollback(v.Context(), &beaverv1.RollbackRequest{Name: v.PathValue("name"), Revision: number})
	if err != nil {
		return err
	}
	notice := fmt.Sprintf("Revision %d is a copy of revision %d.", done.GetServer().GetRevision(), number)
	if done.GetUnchanged() {
		notice = "That revision equals the current one, so nothing has changed."
	}
	return c.backToServer(v, notice, done.GetDelivery())
}

func (c *Console) endRollout(v *visit) error {
	switch name := v.PathValue("name"); v.PathValue("verdict") {
	case "promote":
		done, err := c.admin.PromoteRollout(v.Context(), &beaverv1.PromoteRolloutRequest{Name: name})
		if err != nil {
			return err
		}
		return c.backToServer(v, "The canary is now the current revision.", done.GetDelivery())
	case "abort":
		done, err := c.admin.AbortRollout(v.Context(), &beaverv1.AbortRolloutRequest{Name: name})
		if err != nil {
			return err
		}
		return c.backToServer(v, "The canary has been withdrawn.", done.GetDelivery())
	}
	return notFound(v)
}

func (c *Console) backToServer(v *visit, notice string, delivery *beaverv1.Delivery) error {
	if lagging := len(delivery.GetRejected()) + len(delivery.GetSilent()); lagging > 0 {
		notice += fmt.Sprintf(" Workers that have not taken it: %d.", lagging)
	}
	c.sessions.tell(v.session.id, notice)
	v.goTo(Root + "servers/" + url.PathEscape(v.PathValue("name")))
	return nil
}
