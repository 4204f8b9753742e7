// Package demo is a small issue tracker, with a guardfile and a widget for it.
package demo

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// The guardfile reads the tracker's address and token from these variables.
const (
	URLVariable   = "DEMO_TRACKER_URL"
	TokenVariable = "DEMO_TRACKER_TOKEN"
)

var (
	//go:embed tracker.mcp.kdl
	guardfile []byte
	//go:embed widget/issues.html
	page string
	//go:embed widget/issues.css
	style string
	//go:embed widget/issues.js
	script string
)

// WriteFiles puts the guardfile and its widget in dir, and returns the guardfile's path.
func WriteFiles(dir string) (string, error) {
	// A host loads a widget as one document.
	widget := strings.NewReplacer(
		`<link rel="stylesheet" href="issues.css">`, "<style>\n"+style+"</style>",
		`<script type="module" src="issues.js">`, "<script type=\"module\">\n"+script,
	).Replace(page)
	path := filepath.Join(dir, "tracker.mcp.kdl")
	return path, errors.Join(os.WriteFile(path, guardfile, 0o600), os.WriteFile(filepath.Join(dir, "issues.html"), []byte(widget), 0o600))
}
