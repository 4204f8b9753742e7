package console

import (
	"net/http"
	"slices"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const auditPageSize = 200

func (c *Console) workers(v *visit) error {
	workers, err := c.admin.ListWorkers(v.Context(), new(beaverv1.ListWorkersRequest))
	if err != nil {
		return err
	}
	servers, err := c.admin.ListServers(v.Context(), new(beaverv1.ListServersRequest))
	if err != nil {
		return err
	}
	render(v, http.StatusOK, "workers", "Workers", struct {
		Workers  []*beaverv1.Worker
		Rollouts []*beaverv1.Rollout
	}{workers.GetWorkers(), servers.GetRollouts()})
	return nil
}

func (c *Console) audit(v *visit) error {
	filter := &beaverv1.ListAuditRequest{Kind: v.FormValue("kind"), Server: v.FormValue("server"), Actor: v.FormValue("actor"), Limit: auditPageSize}
	found, err := c.admin.ListAudit(v.Context(), filter)
	if err != nil {
		return err
	}
	slices.Reverse(found.Records)
	render(v, http.StatusOK, "audit", "Audit", struct {
		Filter  *beaverv1.ListAuditRequest
		Records []*beaverv1.AuditRecord
	}{filter, found.GetRecords()})
	return nil
}
