// Package pdftext finds the text on a PDF's pages. pdfcpu reads the file's
// structure, encryption and compression, but has no notion of text.
package pdftext

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/filter"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

const (
	maxStreamBytes = 16 << 20
	// maxObjectBytes also bounds a stream of objects. One is parsed in a single step, into
	// as much as forty times its size.
	maxObjectBytes = 4 << 20
	// maxWorkBytes is for all streams together, each as often as it is drawn.
	maxWorkBytes = 256 << 20
	maxTextBytes = 4 << 20
	maxObjects   = 1 << 20
	maxDepth     = 64
)

// document is an open PDF. Its first error sticks, and makes all that follows read as empty.
type document struct {
	ctx     context.Context
	objects *model.XRefTable
	err     error

	fonts      map[types.IndirectRef]*font
	forms      map[types.IndirectRef][]byte
	work, text int
}

// Read returns the text of the first pages, and how many pages there are.
func Read(ctx context.Context, file []byte, most int) (pages []string, total int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			pages, total, err = nil, 0, fmt.Errorf("it is not a readable PDF: %v", cause)
		}
	}()
	d, err := open(ctx, file)
	if err != nil {
		return nil, 0, err
	}
	seen := map[types.IndirectRef]bool{}
	var visit func(node, resources types.Object, depth int)
	visit = func(node, resources types.Object, depth int) {
		dict := d.dict(node)
		if own := dict["Resources"]; own != nil {
			resources = own
		}
		if dict["Kids"] == nil && dict != nil && d.name(dict["Type"]) != "Pages" {
			if total++; total <= most {
				pages = append(pages, d.pageText(dict["Contents"], d.dict(resources)))
			}
			return
		}
		if ref, ok := node.(types.IndirectRef); ok && seen[ref] || depth > maxDepth {
			d.fail(errors.New("it is not a readable PDF: its tree of pages runs in a circle"))
		} else if ok {
			seen[ref] = true
		}
		for _, kid := range d.array(dict["Kids"]) {
			visit(kid, resources, depth+1)
		}
	}
	visit(d.dict(*d.objects.Root)["Pages"], nil, 0)
	if total == 0 {
		d.fail(errors.New("it is not a readable PDF: it has no pages"))
	}
	if d.err != nil {
		return nil, 0, d.err
	}
	return pages, total, nil
}

func open(ctx context.Context, file []byte) (*document, error) {
	if !bytes.Contains(file[:min(len(file), 1024)], []byte("%PDF-")) {
		return nil, errors.New("it is not a PDF")
	}
	// pdfcpu's default configuration would be read from, and written to, the home folder.
	parsed, err := pdfcpu.Read(ctx, bytes.NewReader(file), &model.Configuration{
		Reader15: true, ValidationMode: model.ValidationRelaxed, Offline: true,
		Limits: model.ResourceLimits{
			MaxObjectBytes: maxObjectBytes, MaxStreamBytes: int64(len(file)), MaxDecodeBytes: maxObjectBytes,
			MaxObjectCount: maxObjects, MaxXRefEntries: maxObjects, MaxRecursionDepth: maxDepth,
			MaxObjectStreamCount: maxObjects / 8, MaxObjectStreamFirst: maxStreamBytes / 8,
		},
	})
	switch {
	case errors.Is(err, pdfcpu.ErrWrongPassword):
		return nil, errors.New("the PDF needs a password")
	case err != nil:
		return nil, fmt.Errorf("it is not a readable PDF: %w", err)
	case parsed.Root == nil:
		return nil, errors.New("it is not a readable PDF: it has no catalog")
	}
	return &document{ctx: ctx, objects: parsed.XRefTable, fonts: map[types.IndirectRef]*font{}, forms: map[types.IndirectRef][]byte{}}, nil
}

func (d *document) pageText(contents types.Object, resources types.Dict) string {
	streams := d.array(contents)
	if streams == nil {
		streams = types.Array{contents}
	}
	// An operator and its operands may lie in different streams.
	var content []byte
	for _, stream := range streams {
		if content = append(append(content, d.stream(stream)...), '\n'); len(content) > 2*maxStreamBytes {
			d.fail(fmt.Errorf("a page of the PDF unpacks to more than %d MiB", 2*maxStreamBytes>>20))
		}
	}
	p := painter{document: d, layout: &layout{}, resources: resources, state: state{transform: identity, stretch: 1}}
	p.run(content)
	return strings.TrimSpace(p.layout.finish())
}

func (d *document) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *document) ok() bool {
	d.fail(d.ctx.Err())
	return d.err == nil
}

func (d *document) spend(bytes int) {
	if d.work += bytes; d.work > maxWorkBytes {
		d.fail(fmt.Errorf("the PDF's pages unpack to more than %d MiB", maxWorkBytes>>20))
	}
}

func (d *document) resolve(object types.Object) types.Object {
	if !d.ok() {
		return nil
	}
	object, err := d.objects.Dereference(object)
	if err != nil {
		d.fail(fmt.Errorf("it is not a readable PDF: %w", err))
	}
	return object
}

func (d *document) dict(object types.Object) types.Dict {
	switch object := d.resolve(object).(type) {
	case types.Dict:
		return object
	case types.StreamDict:
		return object.Dict
	}
	return nil
}

func (d *document) array(object types.Object) types.Array {
	array, _ := d.resolve(object).(types.Array)
	return array
}

func (d *document) name(object types.Object) string {
	name, _ := d.resolve(object).(types.Name)
	return string(name)
}

func (d *document) number(object types.Object) float64 {
	switch object := d.resolve(object).(type) {
	case types.Integer:
		return float64(object)
	case types.Float:
		return float64(object)
	}
	return 0
}

func (d *document) stream(object types.Object) []byte {
	stream, ok := d.resolve(object).(types.StreamDict)
	if !ok || len(stream.Raw) == 0 {
		return nil
	}
	switch err := stream.DecodeWithLimit(maxStreamBytes); {
	case errors.Is(err, filter.ErrDecodeLimitExceeded):
		d.fail(fmt.Errorf("a part of the PDF unpacks to more than %d MiB", maxStreamBytes>>20))
	case err != nil:
		d.fail(fmt.Errorf("a part of the PDF is damaged: %w", err))
	}
	d.spend(len(stream.Content))
	return stream.Content
}
