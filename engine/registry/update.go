package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/engine/guardfile"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Update is a guardfile held against its server as that is now.
type Update struct {
	// Text is the file with every change accepted.
	Text []byte
	// Report shows each tool that has changed or gone.
	Report                  string
	Changed, Gone, Unlisted int
}

// Update reaches the server as the file says. It never changes which tools are allowed.
func (c *Client) Update(ctx context.Context, name string, source []byte) (*Update, error) {
	policy, err := compileText(name, source)
	if err != nil {
		return nil, err
	}
	if len(policy.GetUpstreams()) != 1 || policy.GetUpstreams()[0].GetMcp() == nil {
		return nil, errors.New("it has no `mcp-upstream`")
	}
	offered, err := c.probe(ctx, policy, c.named)
	if err != nil {
		return nil, err
	}
	hints := countHints(summarize(offered))
	acceptance := guardfile.Acceptance{Fingerprints: map[string]*beaverv1.Fingerprint{}, Annotated: hints.Reading + hints.Writing, Silent: hints.Silent}
	u := new(Update)
	var report strings.Builder
	for _, tool := range policy.GetTools() {
		grant := tool.GetMcp()
		switch at := slices.IndexFunc(offered, func(t *mcpclient.Tool) bool { return t.Name == grant.GetName() }); {
		case grant == nil:
		case at < 0:
			u.Gone++
			fmt.Fprintf(&report, "%s: the server no longer offers it; remove its `can`\n", grant.GetName())
		default:
			acceptance.Fingerprints[grant.GetName()] = offered[at].Fingerprint
			if changes := offered[at].Changes(grant.GetAccepted()); changes != nil {
				u.Changed++
				describe(&report, grant, changes)
			}
		}
	}
	u.Report, u.Unlisted = report.String(), len(offered)-len(acceptance.Fingerprints)
	if u.Text, err = guardfile.Accept(source, acceptance); err != nil {
		return nil, err
	}
	_, err = compileText(name, u.Text)
	return u, err
}

// describe shows the new parts whole. The file has only hashes of the old ones.
func describe(report *strings.Builder, grant *beaverv1.McpCall, changes []mcpclient.Part) {
	for _, part := range changes {
		switch {
		case grant.GetAccepted() == nil:
			fmt.Fprintf(report, "%s: had no hash, and is now\n", grant.GetName())
		case part.Members == nil:
			fmt.Fprintf(report, "%s: has dropped its %s\n", grant.GetName(), part.Name)
		default:
			fmt.Fprintf(report, "%s: has changed its %s to\n", grant.GetName(), part.Name)
		}
		for _, member := range part.Members {
			value := jsontext.Value(member.JSON).Clone()
			_ = value.Format(jsontext.WithIndentPrefix("    "), jsontext.WithIndent("  ")) // It has been validated.
			fmt.Fprintf(report, "    %q: %s\n", member.Name, visible(string(value)))
		}
	}
}

// visible spells out what a model would read and a person would not see.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if r == '\n' || strconv.IsPrint(r) {
			shown.WriteRune(r)
		} else {
			fmt.Fprintf(&shown, `\u{%x}`, r)
		}
	}
	return shown.String()
}
