package guardfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// CanProxy reports whether `can` takes the name of an upstream's tool.
func CanProxy(name string) bool {
	return name != "" && name != infoToolName && !strings.Contains(name, wildcard) &&
		!strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
}

// Acceptance is what an `mcp-upstream` file records of its upstream.
type Acceptance struct {
	Fingerprints      map[string]*beaverv1.Fingerprint
	Annotated, Silent int
}

// splice puts text in place of source[start:end].
type splice struct {
	start, end int
	text       string
}

// Accept takes a file that compiles, and returns it with its records up to date and
// every other byte as it was. It adds no tool and removes none.
func Accept(source []byte, a Acceptance) ([]byte, error) {
	nodes, err := kdl.Parse(source, syntaxOptions)
	at := slices.IndexFunc(nodes, func(n *kdl.Node) bool { return n.Name == "mcp-upstream" })
	if at < 0 {
		return nil, cmp.Or(err, errors.New("the file has no `mcp-upstream`"))
	}
	var splices []splice
	for _, n := range nodes[at].Children {
		switch {
		case len(n.Args) != 1:
		case n.Name == "annotation-coverage":
			if kind := Coverage(a.Annotated, a.Silent); kind != n.Args[0].Text {
				splices = append(splices, splice{n.Args[0].Pos.Offset, n.Args[0].End, strconv.Quote(kind)})
			}
			splices = append(splices, setProperty(n, "annotated", strconv.Itoa(a.Annotated)), setProperty(n, "silent", strconv.Itoa(a.Silent)))
		case n.Name == "can" && a.Fingerprints[n.Args[0].Text] != nil:
			accepted := a.Fingerprints[n.Args[0].Text]
			splices = append(splices, setProperty(n, "sha256", strconv.Quote(accepted.GetSha256())), setProperty(n, "parts", strconv.Quote(accepted.GetParts())))
		}
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
	var accepted []byte
	from := 0
	for _, s := range splices {
		accepted, from = append(append(accepted, source[from:s.start]...), s.text...), s.end
	}
	return append(accepted, source[from:]...), nil
}

func setProperty(n *kdl.Node, name, literal string) splice {
	end := n.Args[0].End
	for _, property := range n.Props {
		if end = max(end, property.Value.End); property.Name == name {
			return splice{property.Value.Pos.Offset, property.Value.End, literal}
		}
	}
	return splice{end, end, fmt.Sprintf(" %s=%s", name, literal)}
}
