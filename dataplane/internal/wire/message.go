package wire

import (
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// A Message is encoded as it is sent, so that a long one is never held whole.
type Message interface {
	// Size estimates its length from above.
	Size() int
	Append(dst []byte, spill rawjson.Spill) []byte
}

// Encoded is a Message that has been encoded already.
type Encoded []byte

// Size implements Message.
func (e Encoded) Size() int { return len(e) }

// Append implements Message.
func (e Encoded) Append(dst []byte, spill rawjson.Spill) []byte { return spill.Append(dst, e) }

// Send gives write a message between a head and a tail: whole if it is short, and otherwise in parts.
func Send(head string, m Message, tail string, write func(part []byte)) {
	out := buffer.Get(min(len(head)+m.Size()+len(tail), rawjson.SpillRoom))
	defer out.Release()
	write(append(m.Append(append(out.Bytes, head...), write), tail...))
}

// Reply sends a message as the answer to a POST, which no cache keeps.
func Reply(w http.ResponseWriter, r *http.Request, status int, m Message) {
	size := m.Size()
	if size > rawjson.SpillRoom {
		StartJSON(w, status)
		_ = Continue(w, r, "", m, "") // A client that has gone cannot be told.
		return
	}
	out := buffer.Get(size)
	defer out.Release()
	out.Bytes = m.Append(out.Bytes, nil)
	writeWhole(w, status, len(out.Bytes), func() { _ = write(w, r, out.Bytes) }) // A client that has gone cannot be told.
}

// Continue sends a message as the next part of a reply, within writeTimeout.
func Continue(w http.ResponseWriter, r *http.Request, head string, m Message, tail string) (err error) {
	LimitWriting(w)
	Send(head, m, tail, func(part []byte) {
		if err == nil {
			err = write(w, r, part)
		}
	})
	return err
}
