package component

import (
	"context"
	"path/filepath"
	"sync"
)

// NpmFolder returns the path of a folder of this checkout, once the packages in
// its lock file are installed.
func NpmFolder(folder string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		root, err := Root()
		if err != nil {
			return "", err
		}
		// Unlike `npm ci`, this is quick when the locked versions are there already.
		cmd := Npm.Command(context.Background(), "install", "--no-save", "--no-audit", "--ignore-scripts")
		cmd.Dir = filepath.Join(root, folder)
		_, err = Output(cmd)
		return cmd.Dir, err
	})
}
