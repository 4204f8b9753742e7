package rawjson

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/goccy/go-json/jsontext"
)

// Lenient accepts repeated keys and invalid UTF-8, as most JSON readers do.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Reader is a pooled decoder that reads its input in place: the values that it
// returns are slices of the input, and stay valid after Close.
type Reader struct {
	jsontext.Decoder
	input bytes.Buffer
	large bool
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// NewReader starts reading input.
func NewReader(input []byte, options ...jsontext.Options) *Reader {
	r := readers.Get().(*Reader)
	r.input, r.large = *bytes.NewBuffer(input), cap(input) > 64<<10
	r.Reset(&r.input, options...)
	return r
}

// Name reads the next member's name, unquoted.
func (r *Reader) Name() ([]byte, error) {
	name, err := r.ReadValue()
	return unquote(name), err
}

// EachMember reads an object. It gives each name to visit, which must read the value.
func (r *Reader) EachMember(visit func(name []byte) error) error {
	if token, err := r.ReadToken(); err != nil || token.Kind() != '{' {
		return errors.New("the JSON value is not an object")
	}
	for r.PeekKind() == '"' {
		name, err := r.Name()
		if err == nil {
			err = visit(name)
		}
		if err != nil {
			return err
		}
	}
	_, err := r.ReadToken()
	return err
}

// End fails if anything but space is left.
func (r *Reader) End() error {
	if _, err := r.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("more text follows the JSON value")
	}
	return nil
}

// Close returns the reader to the pool.
func (r *Reader) Close() {
	r.input = bytes.Buffer{}
	if r.large {
		r.Reset(&r.input) // A pooled reader must not keep its input alive.
	}
	readers.Put(r)
}
