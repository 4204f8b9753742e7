package component

import (
	"path/filepath"
	"sync"
)

// Node24 is for the MCP project's own tools, which an older Node on PATH cannot run.
var Node24 Program = sync.OnceValues(func() (string, error) {
	dir, err := condaInstall("nodejs=24")
	return filepath.Join(dir, "bin", "node"), err
})
