package control

import (
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Generate adds the arguments that are made for each call. They all tell one time.
func Generate(rules []*beaverv1.GeneratedArgument, c *call.Call) {
	if len(rules) == 0 {
		return
	}
	now := time.Now().UTC()
	for _, rule := range rules {
		var text string
		switch rule.GetKind() {
		case beaverv1.GeneratedArgument_KIND_TIME:
			text = now.Format("2006-01-02T15:04:05.000Z")
		case beaverv1.GeneratedArgument_KIND_UNIX_SECONDS:
			text = strconv.FormatInt(now.Unix(), 10)
		case beaverv1.GeneratedArgument_KIND_UUID:
			text = uuid.NewString()
		}
		c.Arguments = append(c.Arguments, call.Argument{Name: rule.GetArgument(), JSON: rawjson.String(text)})
	}
}
