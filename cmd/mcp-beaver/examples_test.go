package main

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

func TestEveryExampleLintsStrictlyAndIsIndexed(t *testing.T) {
	t.Chdir("../../examples")
	index, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	linted := 0
	err = fs.WalkDir(os.DirFS("."), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".kdl" && !strings.HasSuffix(file, "vurb.yaml") {
			return err
		}
		linted++
		var printed strings.Builder
		lint := lintCommand()
		lint.SetArgs([]string{"--strict", file})
		lint.SetOut(&printed)
		lint.SetErr(&printed)
		if lint.Execute() != nil {
			t.Errorf("%s:\n%s", file, &printed)
		}
		if folder, _, _ := strings.Cut(file, "/"); !strings.Contains(string(index), "("+folder) {
			t.Errorf("README.md does not link to %s", file)
		}
		return nil
	})
	if err != nil || linted == 0 {
		t.Fatalf("%d examples were linted: %v", linted, err)
	}
}
