package postgres

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Statement is what a compiler needs to know about a grant's SQL.
type Statement struct {
	// Text has each `?` placeholder rewritten to $N.
	Text         string
	Placeholders int
	// Reads is a claim from the statement's words. The server enforces it.
	Reads  bool
	Writes []Write
}

var (
	readingWords = []string{"select", "show", "explain", "values", "table", "pragma"}
	writingWords = []string{"insert", "update", "delete", "merge", "truncate", "drop", "alter", "create", "grant"}
)

// Scan checks that text is one statement, and finds its placeholders. Beside $N,
// a `?` is left alone, since it is also an operator on jsonb.
func Scan(text string) (Statement, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return Statement{}, err
	}
	var words []string
	var questions []int
	numbered := map[int]bool{}
	for i, t := range tokens {
		switch {
		case t.text == ";" && i < len(tokens)-1:
			return Statement{}, errors.New("more follows its `;`, and a grant runs one statement")
		case isWordStart(t.text[0]) && !strings.HasSuffix(t.text, "'"):
			words = append(words, strings.ToLower(t.text))
		case words == nil && t.text != "(":
			return Statement{}, errNoWord
		case t.text == "?":
			questions = append(questions, t.at)
		case t.text[0] == '$':
			if n, err := strconv.Atoi(t.text[1:]); !errors.Is(err, strconv.ErrSyntax) {
				numbered[n] = true
			}
		}
	}
	if words == nil {
		return Statement{}, errNoWord
	}
	for i, n := range slices.Sorted(maps.Keys(numbered)) {
		if n != i+1 {
			return Statement{}, fmt.Errorf("it has $%d but no $%d; placeholders run from $1 with no gap", n, i+1)
		}
	}
	statement := Statement{Text: text, Placeholders: len(numbered), Reads: reads(words)}
	if len(numbered) == 0 {
		statement.Text, statement.Placeholders = number(text, questions), len(questions)
	}
	if !statement.Reads {
		statement.Writes = writesOf(tokens)
	}
	return statement, nil
}

var errNoWord = errors.New("it does not open with a word, such as `select`")

func reads(words []string) bool {
	if words[0] == "with" {
		return !slices.ContainsFunc(words, func(word string) bool { return slices.Contains(writingWords, word) })
	}
	return slices.Contains(readingWords, words[0])
}

// number replaces the `?` at each offset. Spaces keep `limit?` from becoming the name `limit$1`.
func number(text string, offsets []int) string {
	var out strings.Builder
	from := 0
	for i, at := range offsets {
		out.WriteString(text[from:at])
		if isWordPart(text[at-1]) || text[at-1] == '?' {
			out.WriteByte(' ')
		}
		fmt.Fprintf(&out, "$%d", i+1)
		if from = at + 1; from < len(text) && isWordPart(text[from]) {
			out.WriteByte(' ')
		}
	}
	return out.String() + text[from:]
}

// A token is a word, a placeholder, a piece of quoted text or one other byte.
type token struct {
	text string
	at   int
}

var (
	lineComment = regexp.MustCompile(`^--[^\r\n]*`)
	plainQuoted = regexp.MustCompile(`^('[^']*'|"[^"]*")`)
	// A string goes on after a quote, a line break and a quote, under the same rules.
	escapeString = regexp.MustCompile(`(?s)^[eE]'([^'\\]|\\.|''|'[ \t\f]*(--[^\r\n]*)?[\r\n](\s|--[^\r\n]*[\r\n])*')*'`)
	dollarQuote  = regexp.MustCompile(`^\$([A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)
	placeholder  = regexp.MustCompile(`^\$\d*`)
)

// tokenize follows PostgreSQL's lexical rules, and drops spaces and comments.
func tokenize(text string) ([]token, error) {
	var tokens []token
	for at := 0; at < len(text); {
		rest := text[at:]
		length, what := measure(rest)
		if length <= 0 {
			return nil, fmt.Errorf("the %s that opens with %.20q is never closed", what, rest)
		}
		if what != "comment" && what != "space" {
			tokens = append(tokens, token{rest[:length], at})
		}
		at += length
	}
	return tokens, nil
}

// measure returns the length of what text starts with, or 0 if that has no end.
func measure(text string) (length int, what string) {
	switch first := text[0]; {
	case strings.IndexByte(" \t\r\n\f\v", first) >= 0:
		return 1, "space"
	case strings.HasPrefix(text, "--"):
		return len(lineComment.FindString(text)), "comment"
	case strings.HasPrefix(text, "/*"):
		return blockComment(text), "comment"
	case first == '\'' || first == '"':
		return len(plainQuoted.FindString(text)), "quoted text"
	case strings.HasPrefix(text, "e'") || strings.HasPrefix(text, "E'"):
		return len(escapeString.FindString(text)), "quoted text"
	case first == '$':
		quote := dollarQuote.FindString(text)
		if quote == "" {
			return len(placeholder.FindString(text)), "placeholder"
		}
		if inner, _, closed := strings.Cut(text[len(quote):], quote); closed {
			length = len(inner) + 2*len(quote)
		}
		return length, "quoted text"
	case isWordStart(first):
		for length < len(text) && isWordPart(text[length]) {
			length++
		}
		return length, "word"
	}
	return 1, "symbol"
}

// blockComment measures a comment, in which others may nest.
func blockComment(text string) int {
	depth := 0
	for at := 0; at+1 < len(text); at++ {
		switch text[at : at+2] {
		case "/*":
			depth, at = depth+1, at+1
		case "*/":
			if depth, at = depth-1, at+1; depth == 0 {
				return at + 1
			}
		}
	}
	return 0
}

func isWordStart(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || b == '_' || b >= 0x80 }

func isWordPart(b byte) bool { return isWordStart(b) || '0' <= b && b <= '9' || b == '$' }
