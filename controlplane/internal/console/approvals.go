package console

import (
	"net/http"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *Console) approvals(v *visit) error {
	held, err := c.admin.ListInterrupts(v.Context(), new(beaverv1.ListInterruptsRequest))
	if err == nil {
		render(v, http.StatusOK, "approvals", "Approvals", held)
	}
	return err
}

func (c *Console) decide(v *visit) (err error) {
	agent, id, note := v.PostFormValue("agent"), v.PostFormValue("id"), v.PostFormValue("note")
	notice := "Approved. The call runs once, with exactly those arguments."
	if v.PostFormValue("verdict") == "approve" {
		_, err = c.admin.ApproveInterrupt(v.Context(), &beaverv1.ApproveInterruptRequest{Agent: agent, Id: id, Note: note})
	} else {
		notice = "Denied. The caller will be told."
		_, err = c.admin.DenyInterrupt(v.Context(), &beaverv1.DenyInterruptRequest{Agent: agent, Id: id, Reason: note})
	}
	if err == nil {
		c.sessions.tell(v.session.id, notice)
		v.goTo(Root + "approvals")
	}
	return err
}
