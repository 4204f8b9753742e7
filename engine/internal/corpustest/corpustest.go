// Package corpustest finds the outside test data that is kept apart from the repository.
package corpustest

import (
	"os"
	"path/filepath"
	"testing"
)

// Dir returns the folder called name under $BEAVER_CORPUS. Without that variable it
// skips the test, except in CI, where a skip would pass for a success.
func Dir(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("BEAVER_CORPUS")
	if root == "" {
		if os.Getenv("CI") != "" {
			t.Fatal("BEAVER_CORPUS must be set in CI")
		}
		t.Skip("BEAVER_CORPUS is not set")
	}
	return filepath.Join(root, name)
}
