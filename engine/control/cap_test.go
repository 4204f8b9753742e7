package control

import (
	"fmt"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

func TestCapCutsTextAndDropsOtherPartsWhole(t *testing.T) {
	const image = `{"type":"image","data":"AAAA"}`
	const whole = `"content":[{"type":"text","text":"aéé"},` + image + `],"structuredContent":{"n":1},"isError":true`
	notice := func(kept int) string {
		return fmt.Sprintf(`"content":[{"type":"text","text":"This result was cut: %d of its 42 bytes are shown. Ask for less to see the rest."},`, kept)
	}
	for limit, want := range map[int]string{
		42: whole,
		41: notice(35) + `{"type":"text","text":"aéé"},` + image + `],"isError":true`,
		20: notice(12) + `{"type":"text","text":"aéé"}],"structuredContent":{"n":1},"isError":true`,
		4:  notice(3) + `{"type":"text","text":"aé"}],"isError":true`,
	} {
		result := &call.Result{Relayed: call.MembersOf([]byte("{" + whole + "}"))}
		Cap(result, limit)
		if got := string(result.AppendMembers([]byte("{"), nil, nil)[1:]); got != want {
			t.Errorf("at %d: got %s\nwant %s", limit, got, want)
		}
	}
}
