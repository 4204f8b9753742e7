package guardfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

var (
	credentialHeader = regexp.MustCompile(`(?i)key|token|secret|auth|passw|cookie|signature`)
	// urlSecrets matches what may be secret in a URL as written: its user, and all after its host.
	urlSecrets = regexp.MustCompile(`^[r#"]*(?:\w+://)?([^/?]*@)?[^/?"]*[/?]?(.*?)["#]*$`)
	// likelySecret stands in for the syntax tree, in a file that has none.
	likelySecret = regexp.MustCompile(`\b(?:literal|base-url|header|url)\b[ \t]*([^\r\n]*)`)
)

// Redact returns a guardfile without the credentials that are written in it.
func Redact(source []byte) []byte {
	nodes, _ := kdl.Parse(source, syntaxOptions) // secretSpans copes without a tree.
	return diagnostic.Replace(source, secretSpans(source, nodes), secret.Placeholder)
}

// describeSyntaxError leaves out the parser's words where they may quote a secret.
func describeSyntaxError(err *kdl.Error, source, shown []byte) string {
	switch at := min(err.Pos.Offset, len(source)-1); {
	case at >= 0 && source[at] != shown[at]:
		return "this is not valid KDL (the text is hidden, since it may be a secret); put each value in plain double quotes"
	case err.Fix == "":
		return err.Message
	}
	return err.Message + "; " + err.Fix
}

func secretSpans(source []byte, nodes []*kdl.Node) (spans []diagnostic.Span) {
	if nodes == nil {
		for _, match := range likelySecret.FindAllSubmatchIndex(source, -1) {
			spans = append(spans, diagnostic.Span{Start: match[2], End: match[3]})
		}
		return spans
	}
	for _, n := range nodes {
		for i, arg := range n.Args {
			written := string(source[arg.Pos.Offset:arg.End])
			isLiteral := n.Name == "literal" || i > 0 && n.Args[i-1].Text == "literal"
			isSetting := (n.Name == "query" || n.Name == "argument") && len(arg.Text) < secret.MinResultLength
			// Someone who forgets the provider has written the secret where it should be.
			isStray := (n.Name == "value" || n.Name == "client-secret") && len(n.Args) == 1 || n.Name == "auth" && i > 0
			switch {
			case isLiteral && !isSetting, isStray, n.Name == "header" && i > 0 && credentialHeader.MatchString(n.Args[0].Text):
				spans = append(spans, diagnostic.Span{Start: arg.End - len(strings.TrimLeft(written, `#"`)), End: arg.Pos.Offset + len(strings.TrimRight(written, `#"`))})
			case n.Name == "base-url" || n.Name == "url":
				match := urlSecrets.FindStringSubmatchIndex(written)
				if match == nil {
					match = []int{0, 0, 0, 0, 0, len(written)}
				}
				spans = append(spans, diagnostic.Span{Start: arg.Pos.Offset + match[2], End: arg.Pos.Offset + match[3] - 1}, diagnostic.Span{Start: arg.Pos.Offset + match[4], End: arg.Pos.Offset + match[5]})
			}
		}
		if n.Children != nil {
			spans = append(spans, secretSpans(source, n.Children)...)
		}
	}
	return slices.DeleteFunc(spans, func(s diagnostic.Span) bool { return s.Start >= s.End })
}
