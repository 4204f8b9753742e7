package mcpclient

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func allMessages(f *frames) (messages []string) {
	for {
		data, err := f.message()
		if _, tooLarge := errors.AsType[*TooLargeError](err); tooLarge {
			data = []byte("too large")
		} else if err != nil {
			return messages
		}
		messages = append(messages, string(data))
	}
}

func FuzzEvents(f *testing.F) {
	for stream, want := range map[string][]string{
		"data: a\n\ndata:b\r\n\r\n":                             {"a", "b"},
		": hi\nevent: message\ndata: a\nid: 1\ndata:  b\n\n":    {"a\n b"},
		"event: ping\ndata: a\n\ndata:\n\ndata: b\n\n":          {"b"},
		"data: a\n\ndata: cut short\n":                          {"a"},
		"data: " + strings.Repeat("x", 999) + "\n\ndata: a\n\n": {"too large", "a"},
		"data:\r\r\n\ndata\n\n":                                 nil,
	} {
		if got := allMessages(newFrames(strings.NewReader(stream), 100)); !slices.Equal(got, want) {
			f.Errorf("%q gave %q, want %q", stream, got, want)
		}
		f.Add([]byte(stream))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		whole := allMessages(newFrames(bytes.NewReader(stream), 100))
		trickled := allMessages(&frames{in: bufio.NewReaderSize(iotest.OneByteReader(bytes.NewReader(stream)), 16), limit: 100, resumes: true})
		if !slices.Equal(whole, trickled) || slices.ContainsFunc(whole, func(m string) bool { return len(m) > 100+edge }) {
			t.Errorf("whole it gave %q, and byte by byte %q", whole, trickled)
		}
	})
}

func FuzzParse(f *testing.F) {
	for text, valid := range map[string]bool{
		`{"jsonrpc":"2.0","id":1,"result":{"a":1.0,"a":[]}}`:          true,
		`{"id":1,"result":null,"error":{"code":1,"message":"no"}}`:    true,
		"{\n\"id\":\"1\",\"error\":null,\"result\":{\"a\":\"\xff\"}}": true,
		`{"method":"ping","id":"q","params":{}}`:                      true,
		`{"id":1,"result":[]}`:                                        false,
		`{"id":1}`:                                                    false,
		`{"id":1,"result":{}} {}`:                                     false,
		`[]`:                                                          false,
	} {
		if _, err := parse([]byte(text)); (err == nil) != valid {
			f.Errorf("%q gave %v", text, err)
		}
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := parse(data)
		if err != nil {
			return
		}
		// These are spliced into what a caller gets.
		for _, part := range [][]byte{m.ID, m.Params, m.Result.AppendObject(nil)} {
			if part != nil && (!json.Valid(part) || !utf8.Valid(part) || bytes.ContainsAny(part, "\r\n")) {
				t.Errorf("%q is not JSON on one line", part)
			}
		}
	})
}

func TestAnOversizedMessageFailsOnlyTheRequestThatItAnswers(t *testing.T) {
	for shape, want := range map[string]int64{
		`{"jsonrpc":"2.0","id":7,"result":{"a":"BULK","id":8}}`:             7,
		`data: {"id": 7, "jsonrpc": "2.0", "error": {"message": "BULK"}}`:   7,
		`{"result":{"id":8,"a":"BULK"},"jsonrpc":"2.0","id":7}`:             7,
		`{"jsonrpc":"2.0","id":7,"method":"sampling/createMessage","BULK"}`: 0,
		`{"method":"sampling/createMessage","params":"BULK","id":7}`:        0,
	} {
		_, err := newFrames(strings.NewReader(strings.Replace(shape, "BULK", strings.Repeat("x", 200_000), 1)+"\n"), 100).line(nil)
		if tooLarge, ok := errors.AsType[*TooLargeError](err); !ok || tooLarge.answers() != want {
			t.Errorf("%s gave %v, want the id %d", shape, err, want)
		}
	}
}
