package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestPayloadIsRealisticAndExactlyItsSize(t *testing.T) {
	for _, text := range []string{"1KB", "64kb", "1MB"} {
		in, err := parseInput(text)
		if err != nil {
			t.Fatal(err)
		}
		payload := in.payload()
		var decoded page
		if err := json.Unmarshal(payload, &decoded); err != nil {
			t.Fatal(err)
		}
		if len(payload) != in.size || len(decoded.Issues) < 2 {
			t.Errorf("%s: %d bytes, %d records", text, len(payload), len(decoded.Issues))
		}
		if !strings.Contains(string(payload), `\`) || !strings.ContainsAny(string(payload), "éö日🦫") {
			t.Errorf("%s: want escapes and non-ASCII text", text)
		}
	}
}

func TestEveryStyleIsJSONOfExactlyItsSize(t *testing.T) {
	for style := range styles {
		for _, size := range []int{kilobyte, 64 * kilobyte} {
			if payload := (input{size: size, style: style}).payload(); len(payload) != size || !json.Valid(payload) {
				t.Errorf("%q at %d: %d bytes: %.200s", style, size, len(payload), payload)
			}
		}
	}
}

func toolReply(id any, text, structured string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"result":{"content":[{"type":"text","text":%q}],"structuredContent":%s}}`, id, text, structured)
}

func TestChecksAcceptOnlyTheWholePayload(t *testing.T) {
	const (
		payload = `{"a":[1,2]}`
		short   = `{"a":[1]}`
		covered = `{"coverage":{"bytes":11,"items":{"a":2}},"result":{"a":[1,2]}}`
		cut     = `{"coverage":{"bytes":11,"items":{"a":2}},"result":{"a":[1]}}`
		bare    = `{"result":{"a":[1,2]}}`
	)
	for name, c := range map[string]struct {
		check check
		reply string
		ok    bool
	}{
		"text, respelled":  {textResult, toolReply(1, `{ "a": [1, 2] }`, "null"), true},
		"text cut short":   {textResult, toolReply(1, short, "null"), false},
		"protocol error":   {textResult, `{"id":1,"error":{"code":-32601}}`, false},
		"tool error":       {textResult, `{"result":{"isError":true,"content":[{"text":"{\"a\":[1,2]}"}]}}`, false},
		"both contents":    {structuredResult, toolReply(1, payload, payload), true},
		"contents differ":  {structuredResult, toolReply(1, short, payload), false},
		"both cut short":   {structuredResult, toolReply(1, short, short), false},
		"envelope":         {coveredResult, toolReply(1, covered, covered), true},
		"result cut short": {coveredResult, toolReply(1, cut, cut), false},
		"no coverage":      {coveredResult, toolReply(1, bare, bare), false},
		"another upload":   {receipt, toolReply(1, `{"checksum":1}`, "null"), false},
		"an empty list":    {listedTools, `{"result":{"tools":[]}}`, false},
	} {
		if err := c.check([]byte(c.reply), []byte(payload)); (err == nil) != c.ok {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}

func TestOneWrongReplyFailsTheRun(t *testing.T) {
	const (
		payload     = `{"a":1}`
		connections = 4
	)
	for name, c := range map[string]struct {
		fourthReply func(id int) string
		ok          bool
	}{
		"right":         {func(id int) string { return toolReply(id, payload, payload) }, true},
		"another's id":  {func(id int) string { return toolReply(id+1, payload, payload) }, false},
		"other content": {func(id int) string { return toolReply(id, payload, `{"a":2}`) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				var call struct{ ID int }
				if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
					t.Error(err)
				}
				if calls.Add(1) == 4 {
					fmt.Fprint(w, c.fourthReply(call.ID))
					return
				}
				fmt.Fprint(w, toolReply(call.ID, payload, payload))
			}))
			defer server.Close()
			load, err := newGenerator(&target{addr: server.Listener.Addr().String()}, connections, callTool("get_thing", func(reply, _ []byte) error {
				return structuredResult(reply, []byte(payload))
			}), input{size: kilobyte})
			if err != nil {
				t.Fatal(err)
			}
			defer load.close()

			latencies, err := load.run(t.Context(), 0)
			if (err == nil) != c.ok || c.ok && len(latencies) != int(calls.Load())-1 {
				t.Errorf("counted %d of %d calls, with error %v", len(latencies), calls.Load()-1, err)
			}
		})
	}
}

func TestReportComparesMediansWithTheBestPeerOfTheSameSize(t *testing.T) {
	row := func(name string, peer bool, size int, cpu ...float64) series {
		s := series{scenario: scenario{name: name, peer: peer}, input: input{size: size}}
		for _, micros := range cpu {
			s.samples = append(s.samples, sample{cpuMicros: micros, p99Millis: 1, peakMegabytes: 1})
		}
		return s
	}
	var out strings.Builder
	err := writeReport(&out, []series{
		row("beaver", false, kilobyte, 90, 50, 40),
		row("slow", true, kilobyte, 300),
		row("fast", true, kilobyte, 100, 200),
		row("floor", false, kilobyte, 10),
		row("beaver", false, megabyte, 4000),
	})
	if err != nil {
		t.Fatal(err)
	}
	report := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"| 1 KB | beaver | 50.0 (3.00x) |",
		"| 1 KB | slow * | 300.0 (0.50x) |",
		"| 1 MB | beaver | 4000.0 |",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}
