package compile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// store is where a compilation's files come from.
type store interface {
	// read returns the file, or its start if it is over most bytes.
	read(name string, most int64) ([]byte, error)
	// Show returns the name as an error should give it.
	Show(name string) string
}

// files holds a store to the limits, and remembers the attachments that were used.
type files struct {
	store
	maxSource, maxDocument int64
	attached               map[string][]byte
}

func newFiles(from store, o Options) *files {
	o = o.WithDefaults()
	return &files{store: from, maxSource: o.MaxSourceBytes, maxDocument: o.MaxDocumentBytes, attached: map[string][]byte{}}
}

func (f *files) Policy(name string) ([]byte, error) {
	return f.within(name, f.maxSource, "; --max-source-bytes raises it")
}

func (f *files) Attachment(name string, limit int64) ([]byte, error) {
	content, err := f.within(name, limit, "")
	f.attached[name] = content
	return content, err
}

func (f *files) Document(name string) (*openapi.Document, error) {
	content, err := f.within(name, f.maxDocument, "; --max-document-bytes raises it")
	if errors.Unwrap(err) != nil {
		err = fmt.Errorf("%w; put the API document beside the guardfile that is served", err)
	}
	if err != nil {
		return nil, err
	}
	f.attached[name] = content
	document, err := openapi.Load(content, f.maxDocument)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as an API document: %w", f.Show(name), err)
	}
	return document, nil
}

func (f *files) within(name string, limit int64, fix string) ([]byte, error) {
	content, err := f.read(name, max(limit+1, limit))
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", f.Show(name), err)
	case int64(len(content)) > limit:
		return nil, fmt.Errorf("%s is over the limit of %d bytes%s", f.Show(name), limit, fix)
	}
	return content, nil
}

// folder is the disk, as seen from the served file's folder.
type folder struct {
	dir   string
	paths []string
}

func (f *folder) Show(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.dir, filepath.FromSlash(name))
}

func (f *folder) read(name string, most int64) ([]byte, error) {
	f.paths = append(f.paths, f.Show(name))
	file, err := os.Open(f.Show(name))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, most))
}

// bundle holds the files that came with a push.
type bundle struct{ *beaverv1.Sources }

func (bundle) Show(name string) string { return name }

func (b bundle) read(name string, _ int64) ([]byte, error) {
	for _, file := range append([]*beaverv1.File{b.GetEntry()}, b.GetAttachments()...) {
		if file.GetName() == name {
			return file.GetContent(), nil
		}
	}
	return nil, errors.New("it was not sent with the policy")
}
