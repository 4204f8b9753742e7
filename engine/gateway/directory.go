package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// IsDirectory reports whether a path on a command line stands for a config directory.
func IsDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Directory compiles the directory, whose files may each have up to maxBytes. Even
// after an error, the result has its Paths.
func Directory(dir string, maxBytes int64) (*Result, error) {
	c := newCompiler(dir, os.Getenv)
	config := c.read(ConfigFile, maxBytes)
	sources := &beaverv1.Sources{Entry: cmp.Or(config, &beaverv1.File{Name: ConfigFile})}
	for _, name := range slices.Concat([]string{EnvFile}, c.list("agents", ".md"), c.list("policies", ".yaml", ".yml")) {
		if file := c.read(name, maxBytes); file != nil {
			sources.Attachments = append(sources.Attachments, file)
		}
	}
	if _, err := os.Stat(c.show("config.yml")); err == nil && config == nil {
		c.fileErrorf("config.yml", "it would be ignored; name it %s", ConfigFile)
	}
	// A wrong path would otherwise replace every agent with none.
	if config == nil && sources.GetAttachments() == nil && c.faults.Count() == 0 {
		return c.result, fmt.Errorf("%s is not a config directory: it has no %s, agents or policies", dir, ConfigFile)
	}
	result, err := c.compile(sources)
	settings, _ := json.Marshal(c.settings) // Strings always encode.
	sources.Attachments = append(sources.Attachments, &beaverv1.File{Name: settingsFile, Content: settings})
	result.Sources = sources
	return result, err
}

// list leaves out hidden files, which editors and mounted volumes make.
func (c *compiler) list(folder string, extensions ...string) (names []string) {
	c.result.Paths = append(c.result.Paths, c.show(folder))
	entries, err := os.ReadDir(c.show(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.fileErrorf(folder, "it cannot be read: %v", errors.Unwrap(err))
	}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && slices.Contains(extensions, path.Ext(name)) {
			names = append(names, folder+"/"+name)
		}
	}
	return names
}

// read returns nil for a file that is not there.
func (c *compiler) read(name string, maxBytes int64) *beaverv1.File {
	c.result.Paths = append(c.result.Paths, c.show(name))
	file, err := os.Open(c.show(name))
	var content []byte
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(file, max(maxBytes+1, maxBytes)))
		_ = file.Close() // It was only read.
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		c.fileErrorf(name, "it cannot be read: %v", errors.Unwrap(err))
	case int64(len(content)) > maxBytes:
		c.fileErrorf(name, "it is over the limit of %d bytes; --max-source-bytes raises it", maxBytes)
	default:
		return &beaverv1.File{Name: name, Content: content}
	}
	return nil
}
