package shape

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// selection builds a value out of parts of another. It follows a path, and then
// takes what it finds whole, element by element, or field by field.
type selection struct {
	path   []step
	each   *selection
	fields []field
}

type field struct {
	// name is in quotes, with its colon.
	name []byte
	key  []byte
	*selection
}

// Selections gathers paths such as rows[].{id, to.city}.
type Selections struct{ all selection }

// Add refuses a path that does not parse, or whose key in the result another has.
func (s *Selections) Add(path string) error {
	parsed, key, err := parseSelection(path)
	if err != nil {
		return err
	}
	return s.all.add(key, parsed)
}

func parseSelection(text string) (*selection, string, error) {
	p := pathText{rest: text}
	s, keys, err := p.selection()
	if err == nil && !p.ended() {
		err = p.expected("the end")
	}
	return s, keyOf(keys, "_"), err
}

func keyOf(keys []string, separator string) string {
	if len(keys) == 0 {
		return "items"
	}
	return strings.Join(keys, separator)
}

// selection also returns the keys that it passes on the way to any projection.
func (p *pathText) selection() (s *selection, keys []string, err error) {
	s = new(selection)
	for !p.take("[]") {
		key, quoted, err := p.key()
		if err != nil {
			return nil, nil, err
		}
		if !quoted && strings.Contains(key, "*") {
			return nil, nil, errors.New("`*` has no meaning here, where `[]` stands for each element")
		}
		s.path, keys = append(s.path, newStep(key)), append(keys, key)
		if !p.take(".") && !strings.HasPrefix(p.rest, "[") {
			return s, keys, nil
		}
	}
	if p.steps++; p.steps > maxPathSteps {
		return nil, nil, fmt.Errorf("it has more than %d steps", maxPathSteps)
	}
	var within []string
	switch dotted := p.take("."); {
	case p.take("{"):
		s.each, err = p.fields()
	case dotted || strings.HasPrefix(p.rest, "["):
		s.each, within, err = p.selection()
	default:
		s.each = new(selection)
	}
	return s, append(keys, within...), err
}

func (p *pathText) fields() (*selection, error) {
	object, depth := new(selection), p.steps
	for {
		p.steps = depth
		s, keys, err := p.selection()
		if err == nil {
			err = object.add(keyOf(keys, "."), s)
		}
		switch {
		case err != nil:
			return nil, err
		case p.take("}"):
			return object, nil
		case !p.take(","):
			return nil, p.expected("`,` or `}`")
		}
	}
}

func (s *selection) add(key string, value *selection) error {
	name := append(rawjson.String(key), ':')
	if slices.ContainsFunc(s.fields, func(f field) bool { return string(f.name) == string(name) }) {
		return fmt.Errorf("the result would have the key `%.100s` twice", key)
	}
	s.fields = append(s.fields, field{name, []byte(key), value})
	return nil
}

func compileSelection(paths []string) (*selection, error) {
	var s Selections
	for _, path := range paths {
		if err := s.Add(path); err != nil {
			return nil, fmt.Errorf("select %q: %w", path, err)
		}
	}
	switch len(paths) {
	case 0:
		return nil, nil
	case 1:
		return s.all.fields[0].selection, nil
	}
	return &s.all, nil
}
