package mcpclient

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func allMessages(stream io.Reader, limit int64, buffer int) (messages []string) {
	f := &frames{in: bufio.NewReaderSize(nil, buffer), limit: limit, resumes: true}
	f.readEvents(stream)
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

// plainMessages reads events step by step, as the HTML standard says to.
func plainMessages(stream string) (messages []string) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, "\uFEFF")), "\n")
	name, data := "", ""
	for _, line := range lines[:len(lines)-1] {
		field, value, _ := strings.Cut(line, ":")
		switch value = strings.TrimPrefix(value, " "); {
		case line == "":
			if strings.TrimSpace(data) != "" && (name == "" || name == "message") {
				messages = append(messages, strings.TrimSuffix(data, "\n"))
			}
			name, data = "", ""
		case field == "data":
			data += value + "\n"
		case field == "event":
			name = value
		}
	}
	return messages
}

func FuzzEvents(f *testing.F) {
	for stream, want := range map[string][]string{
		"data: a\n\ndata:b\r\n\r\n":                             {"a", "b"},
		": hi\nevent: message\ndata: a\nid: 1\ndata:  b\n\n":    {"a\n b"},
		"event: ping\ndata: a\n\ndata:\n\ndata: b\n\n":          {"b"},
		"data: a\n\ndata: cut short\n":                          {"a"},
		"data: " + strings.Repeat("x", 999) + "\n\ndata: a\n\n": {"too large", "a"},
		"\uFEFFdata: a\r\rdata: b\rdata: c\r\n\r":               {"a", "b\nc"},
		"data:\r\r\n\ndata\n\n":                                 nil,
	} {
		if got := allMessages(strings.NewReader(stream), 100, 4096); !slices.Equal(got, want) {
			f.Errorf("%q gave %q, want %q", stream, got, want)
		}
		f.Add([]byte(stream))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		whole := allMessages(bytes.NewReader(stream), 100, 4096)
		trickled := allMessages(iotest.OneByteReader(bytes.NewReader(stream)), 100, 16)
		if !slices.Equal(whole, trickled) || slices.ContainsFunc(whole, func(m string) bool { return len(m) > 100+edge }) {
			t.Errorf("whole it gave %q, and byte by byte %q", whole, trickled)
		}
		if got, want := allMessages(bytes.NewReader(stream), 1<<30, 4096), plainMessages(string(stream)); !slices.Equal(got, want) {
			t.Errorf("it gave %q, want %q", got, want)
		}
	})
}

func decode(text []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	return d.Decode(into)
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
		var want map[string]any
		if decode(bytes.TrimSpace(data), &want) != nil {
			t.Fatal("it took what is not a JSON object")
		}
		for name, part := range map[string][]byte{"id": m.ID, "params": m.Params, "result": m.Result.AppendObject(nil)} {
			var got any
			if _ = decode(part, &got); want[name] != nil && !reflect.DeepEqual(got, want[name]) {
				t.Errorf("its %s is %s, want %v", name, part, want[name])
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
