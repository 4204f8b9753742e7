//go:build e2e && linux

package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// servePDF answers with one page that says endMark, in a file of about the size. How
// says what fills the rest.
func servePDF(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(r.FormValue("size"))
	stream := func(content string) string {
		return fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content)
	}
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
		stream("BT/F 10 Tf(" + endMark + ")Tj"),
	}
	for left := size - 4000; left > 0; left -= len(filler) {
		part := min(left, len(filler))
		if r.FormValue("how") == "dictionaries" { // Each takes many times its size once it is parsed.
			objects = append(objects, "["+strings.Repeat("<</a 1>>", part/8)+"]")
		} else {
			objects = append(objects, stream(string(filler[:part])))
		}
	}
	pdf, table := []byte("%PDF-1.7\n"), "0000000000 65535 f \n"
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(pdf))
		pdf = fmt.Appendf(pdf, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	w.Header().Set("Content-Type", "application/pdf")
	_, _ = w.Write(fmt.Appendf(pdf, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, table, len(pdf)))
}

func TestSoakHostilePDFsShareOneAllowanceOfMemory(t *testing.T) {
	t.Parallel()
	limit := sized(96, 512)
	at, process := startUnruly(t).serve(t, "rest", []string{fmt.Sprintf("GOMEMLIMIT=%dMiB", limit)})
	answers, _ := at.crowd(t, 3, "get_paper", order{"dictionaries", sized(3<<20, 30<<20)}.String())
	for range 3 {
		if got := <-answers; !strings.Contains(got, "more memory than this process can spare") {
			t.Errorf("got %s", got)
		}
	}
	at.api(t.Context(), "").gives(t, "get_paper", order{"images", 100_000}, endMark)
	neverOver(t, process.Pid(), limit+50)
}
