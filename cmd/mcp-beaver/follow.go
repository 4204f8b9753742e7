package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/gateway"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// editPoll is how often files are looked at. Unlike notifications, looking works
// however an editor saves, through symbolic links, and on any file system.
const editPoll = 200 * time.Millisecond

// followedFile is a policy on the command line of `up`.
type followedFile struct {
	path, name string
	options    compile.Options

	result *compile.Result
	// directory is set for the gateway's config, and then result has only its paths.
	directory *gateway.Result
	// compiled and seen are stamps of the files: when last compiled, and when last looked at.
	compiled, seen string
}

func (f *followedFile) compile() (err error) {
	first := f.result == nil
	f.compiled = f.seen
	if f.directory != nil || first && gateway.IsDirectory(f.path) {
		f.directory, err = gateway.Directory(f.path, f.options.MaxSourceBytes)
		f.result = &compile.Result{Name: gatewayName, Paths: f.directory.Paths}
	} else {
		f.result, err = compile.File(f.path, f.options)
	}
	if first {
		f.compiled = f.stamp()
	}
	return err
}

func (f *followedFile) stamp() string {
	var stamp strings.Builder
	for _, path := range f.result.Paths {
		if file, err := os.Stat(path); err == nil {
			fmt.Fprintln(&stamp, path, file.Size(), file.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

// edited waits for the files to rest, since half of a policy may allow more than all of it.
func (f *followedFile) edited() bool {
	before := f.seen
	f.seen = f.stamp()
	return f.seen == before && f.seen != f.compiled
}

type pusher struct {
	admin     beaverv1.AdminServiceClient
	admission *beaverv1.Admission
	log       *slog.Logger
}

func (p pusher) push(ctx context.Context, file *followedFile) error {
	if file.directory != nil {
		return p.pushDirectory(ctx, file.directory)
	}
	pushed, err := p.admin.Push(ctx, &beaverv1.PushRequest{Name: file.name, Sources: file.result.Sources, Admission: p.admission})
	for _, warning := range slices.Concat(file.result.Warnings, pushed.GetNotes()) {
		p.log.Warn("policy warning", "server", file.name, "warning", warning)
	}
	return control.Explain(err)
}

func (p pusher) followEdits(ctx context.Context, files []*followedFile) {
	for {
		select {
		case <-time.After(editPoll):
		case <-ctx.Done():
			return
		}
		for _, file := range files {
			if !file.edited() {
				continue
			}
			err := file.compile()
			if err == nil {
				err = p.push(ctx, file)
			}
			if err != nil && ctx.Err() == nil {
				p.log.Error("an edit was not pushed; the old policy goes on serving", "server", file.name, "reason", err.Error())
			}
		}
	}
}

// gatewayName stands for a config directory among servers. None can have it.
const gatewayName = "the gateway"

func (p pusher) pushDirectory(ctx context.Context, compiled *gateway.Result) error {
	for _, warning := range compiled.Warnings {
		p.log.Warn("config warning", "warning", warning)
	}
	_, err := p.admin.PushGateway(ctx, &beaverv1.PushGatewayRequest{Sources: compiled.Sources})
	return control.Explain(err)
}
