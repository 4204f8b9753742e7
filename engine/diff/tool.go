package diff

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (r report) tool(old, now *beaverv1.Tool) {
	acts := func(t *beaverv1.Tool) bool { return t != nil && t.GetWithheld() == nil }
	switch {
	case proto.Equal(old, now):
	case !acts(old) && !acts(now):
		r.add(Neutral, "the note that it is withheld %s", fate(versions[beaverv1.Tool]{old, now}))
	case old == nil:
		r.add(Widens, "new tool: %s", action(now))
	case !acts(old):
		r.add(Widens, "no longer withheld: %s", action(now))
	case now == nil:
		r.add(Narrows, "removed")
	case !acts(now):
		r.add(Narrows, "withheld")
	default:
		r.changedTool(old, now)
	}
}

func (r report) changedTool(old, now *beaverv1.Tool) {
	pinned := r.pins(old, now)
	r.input(old, now, pinned)
	r.controls(old.GetControls(), now.GetControls())
	r.shaping(old.GetShaping(), now.GetShaping())
	r.hints(old.GetHints(), now.GetHints())
	r.appLink(old.GetApp(), now.GetApp())
	listing := r.within("in the list of tools")
	listing.rest(old.GetListing(), now.GetListing(), listing.wording(old.GetListing(), now.GetListing(), "input_schema_json", "output_schema_json", "meta_json")...)

	judged := append(r.wording(old, now, "title", "description"), "input", "controls", "shaping", "hints", "app", "http", "sql", "mcp", "group", "listing")
	switch {
	case old.GetHttp() != nil && now.GetHttp() != nil:
		r.request(withoutArguments(old, now), withoutArguments(now, old))
	case old.GetSql() != nil && now.GetSql() != nil:
		r.statement(old.GetSql(), now.GetSql())
	case old.GetMcp() != nil && now.GetMcp() != nil:
		r.mcpCall(old.GetMcp(), now.GetMcp())
	case old.GetGroup() != nil && now.GetGroup() != nil:
		for name, v := range match(old.GetGroup().GetMembers(), now.GetGroup().GetMembers(), (*beaverv1.Tool).GetName) {
			r.about(r.subject+"."+name).tool(v.old, v.now)
		}
		r.rest(old.GetGroup(), now.GetGroup(), "members")
	case action(old) != action(now):
		r.add(Widens, "now does %s, not %s", action(now), action(old))
	}
	r.rest(old, now, judged...)
}

func action(tool *beaverv1.Tool) string {
	switch action := tool.GetAction().(type) {
	case *beaverv1.Tool_Http:
		return action.Http.GetMethod() + " " + action.Http.GetPath()
	case *beaverv1.Tool_Mcp:
		return "a call of " + action.Mcp.GetName() + " on upstream " + action.Mcp.GetUpstream()
	case *beaverv1.Tool_Ssm:
		return "a read of the SSM parameter"
	case *beaverv1.Tool_S3:
		return "S3 " + strings.ToLower(strings.TrimPrefix(action.S3.GetOperation().String(), "OPERATION_"))
	case *beaverv1.Tool_Sql:
		if action.Sql.GetReads() {
			return "SQL that reads"
		}
		return "SQL that may write"
	}
	message := tool.ProtoReflect()
	if field := message.WhichOneof(message.Descriptor().Oneofs().ByName("action")); field != nil {
		return spoken(field.Name())
	}
	return "nothing"
}

func (r report) statement(old, now *beaverv1.SqlStatement) {
	switch {
	case old.GetReads() && !now.GetReads():
		r.add(Widens, "its SQL may now write")
	case old.GetReads() != now.GetReads() || old.GetText() != now.GetText():
		r.add(Widens, "runs another SQL statement")
	case !slices.Equal(old.GetArguments(), now.GetArguments()):
		r.add(Widens, "binds %q, not %q", now.GetArguments(), old.GetArguments())
	}
	r.ceiling("max-rows", old.GetMaxRows(), now.GetMaxRows())
	r.rest(old, now, "reads", "text", "arguments", "max_rows")
}

// hints count, because hosts go by them when they decide whether to ask a person.
func (r report) hints(old, now *beaverv1.Hints) {
	for _, hint := range []struct {
		reassurance string
		was, is     bool
	}{
		{"read-only", old.GetReadOnly(), now.GetReadOnly()},
		{"idempotent", old.GetIdempotent(), now.GetIdempotent()},
		{"not destructive", !old.GetDestructive(), !now.GetDestructive()},
		{"closed to the outside world", !old.GetOpenWorld(), !now.GetOpenWorld()},
	} {
		if hint.is && !hint.was {
			r.add(Widens, "now tells hosts that it is %s, so they may ask less", hint.reassurance)
		} else if hint.was && !hint.is {
			r.add(Neutral, "no longer tells hosts that it is %s", hint.reassurance)
		}
	}
	r.rest(old, now, "read_only", "idempotent", "destructive", "open_world")
}

func (r report) appLink(old, now *beaverv1.AppLink) {
	if old.GetResourceUri() != now.GetResourceUri() {
		effect := Widens
		if now == nil {
			effect = Neutral
		}
		r.add(effect, "its results now go to %s", cmp.Or(now.GetResourceUri(), "no widget"))
	}
	visibility := func(link *beaverv1.AppLink) []string {
		if len(link.GetVisibility()) == 0 {
			return []string{"model", "app"}
		}
		return link.GetVisibility()
	}
	r.allowed("those who see it", visibility(old), visibility(now))
	r.rest(old, now, "resource_uri", "visibility")
}
