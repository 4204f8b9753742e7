package shape_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func BenchmarkResult(b *testing.B) {
	page := []byte(`{"total":9,"issues":[{}`)
	for i := 0; len(page) < 1<<20; i++ {
		page = fmt.Appendf(page, `,{"number":%d,"html_url":"https://git.example.com/acme/widgets/issues/%[1]d","title":"the build fails after %[1]d","body":%q,`+
			`"user":{"id":%[1]d,"login":"user%[1]d"},"labels":[{"name":"bug","color":"d73a4a"}],"locked":false,"score":12.5,"created_at":"2025-01-01T00:00:00Z","closed_at":null}`,
			i, strings.Repeat("when the cache is empty ", 2+i%5)+"it is \"slow\"\n")
	}
	page = append(page, "]}"...)
	redactions, selections := []string{"*.login", "*.email"}, []string{"total", "issues[].{number, title, body, user, labels[].name, created_at}"}
	for name, rules := range map[string]*beaverv1.Shaping{
		"plain":        nil,
		"redact":       {Redactions: redactions},
		"select":       {Selections: selections},
		"both":         {Redactions: redactions, Selections: selections},
		"both-as-text": {Redactions: redactions, Selections: selections, Presentation: beaverv1.Presentation_PRESENTATION_TEXT},
	} {
		shaper, err := shape.Compile(&beaverv1.Tool{Shaping: rules})
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(page)))
			b.ReportAllocs()
			body := make([]byte, 0, 2*len(page))
			for b.Loop() {
				result, err := shaper.Result(b.Context(), new(call.Call), &call.Reply{Body: append(body, page...)})
				if err != nil {
					b.Fatal(err)
				}
				result.Release()
			}
		})
	}
}
