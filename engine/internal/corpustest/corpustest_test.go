package corpustest

import (
	"path/filepath"
	"testing"
)

// recorder notes how Dir would have ended a test. Only the first ending counts.
type recorder struct {
	testing.TB
	endings []string
}

func (r *recorder) Fatal(...any) { r.endings = append(r.endings, "fail") }
func (r *recorder) Skip(...any)  { r.endings = append(r.endings, "skip") }

func TestDir(t *testing.T) {
	for _, tt := range []struct{ corpus, ci, want string }{
		{"data", "", filepath.Join("data", "kdl")},
		{"data", "true", filepath.Join("data", "kdl")},
		{"", "", "skip"},
		{"", "true", "fail"},
	} {
		t.Setenv("BEAVER_CORPUS", tt.corpus)
		t.Setenv("CI", tt.ci)
		r := &recorder{TB: t}
		got := Dir(r, "kdl")
		if len(r.endings) > 0 {
			got = r.endings[0]
		}
		if got != tt.want {
			t.Errorf("BEAVER_CORPUS=%q CI=%q: got %s, want %s", tt.corpus, tt.ci, got, tt.want)
		}
	}
}
