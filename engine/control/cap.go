package control

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// Cap cuts a result to limit bytes of text and other parts, after a notice that
// says so. Text is cut between characters, and any other part goes whole or not at all.
func Cap(r *call.Result, limit int) {
	size := r.Size()
	for _, member := range r.Meta {
		size += len(member.Name) + len(member.JSON)
	}
	if r.Failure != nil {
		size += len(r.Failure.Message) + 2*len(r.Failure.Detail)
	}
	if size <= limit {
		return
	}
	members := r.Relayed
	if members == nil {
		bare := *r
		bare.Meta = nil
		members = call.MembersOf(append(bare.AppendMembers([]byte("{"), nil, nil), '}'))
	}
	c := cutter{room: limit}
	blocks := c.blocks(members.Get("content"))
	members = slices.DeleteFunc(slices.Clone(members), func(m call.Argument) bool {
		flag := m.Name == "isError" && len(m.JSON) <= len("false")
		return m.Name == "content" || !flag && !c.fits(len(m.JSON))
	})
	meta := slices.DeleteFunc(slices.Clone(r.Meta), func(m call.Argument) bool { return !c.fits(len(m.Name) + len(m.JSON)) })
	if kept := limit - c.room; kept < c.total {
		notice := rawjson.String(fmt.Sprintf("This result was cut: %d of its %d bytes are shown. Ask for less to see the rest.", kept, c.total))
		content := slices.Concat([]byte(`[{"type":"text","text":`), notice, []byte("}"), blocks, []byte("]"))
		r.Relayed, r.Meta = append(call.Arguments{{Name: "content", JSON: content}}, members...), meta
	}
}

type cutter struct{ room, total int }

func (c *cutter) fits(size int) bool {
	if c.total += size; size > c.room {
		return false
	}
	c.room -= size
	return true
}

// blocks returns those that are kept, each after a comma.
func (c *cutter) blocks(content []byte) (kept []byte) {
	const frame = len(`{"type":"text","text":}`)
	for block := range rawjson.Each(content) {
		members := call.MembersOf(block)
		quoted := members.Get("text")
		if rawjson.Text(members.Get("type")) != "text" || len(quoted) <= len(`""`) {
			if c.fits(len(block)) {
				kept = append(append(kept, ','), block...)
			}
			continue
		}
		text, beside := rawjson.Text(quoted), max(len(block)-len(quoted)-frame, 0)
		if c.fits(len(text) + beside) {
			kept = append(append(kept, ','), block...)
			continue
		}
		end := min(c.room, len(text))
		for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		if c.room -= end; end > 0 {
			kept = append(rawjson.AppendString(append(kept, `,{"type":"text","text":`...), text[:end]), '}')
		}
	}
	return kept
}
