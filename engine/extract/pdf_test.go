package extract_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/extract"
)

// file numbers the objects from 1. The first is the catalog.
func file(objects ...string) []byte {
	pdf, table := []byte("%PDF-1.7\n"), "0000000000 65535 f \n"
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(pdf))
		pdf = fmt.Appendf(pdf, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(pdf, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, table, len(pdf))
}

func stream(entries, content string) string {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return fmt.Sprintf("<<%s/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", entries, packed.Len(), &packed)
}

const (
	catalog   = "<</Type/Catalog/Pages 2 0 R>>"
	helvetica = "<</Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
)

// page draws content with the font /F. The further objects count from 6, and the first is also /X.
func page(content, font string, further ...string) []byte {
	return file(append([]string{
		catalog, "<</Type/Pages/Count 1/Kids[3 0 R]/Resources<</Font<</F 5 0 R>>/XObject<</X 6 0 R>>>>>>",
		"<</Type/Page/Parent 2 0 R/Contents 4 0 R>>", stream("", "BT/F 10 Tf "+content), font,
	}, further...)...)
}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	pdf, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return pdf
}

func TestPDFText(t *testing.T) {
	const composite = "<</Subtype/Type0/Encoding/%s/ToUnicode 6 0 R/DescendantFonts[<</DW 500>>]>>"
	plain := page("(plain)Tj", helvetica)
	for want, pdf := range map[string][]byte{
		"Water falls":          page("[(W)80(ater)-250(falls)]TJ", helvetica),
		"one two\nthree\nfour": page("(o)Tj 5.56 0 Td(ne)Tj 15 0 Td(two)Tj 0 -12 TD(three)Tj(four)'", helvetica),
		"up right\nnext":       page("0 1 -1 0 9 9 Tm(up)Tj 15 0 Td(right)Tj 0 -12 Td(next)Tj", helvetica),
		"(a) \\ é € b":         page(`((a) \\ \351 )Tj<80 20 6 2>Tj`, helvetica),
		"fin ü € ő José":       page(`[(\1n \2 \3 \4 Jos\302)400(e)]TJ`, "<</BaseFont/Helvetica/Encoding<</Differences[1/f_i/udieresis/uni20AC/ohungarumlaut]>>>>"),
		"α≤β":                  page(`(a\243b)Tj`, "<</BaseFont/Symbol>>"),
		"ab😀ffi\uFFFD":         page("<00010002000300040009>Tj", fmt.Sprintf(composite, "Identity-H"), stream("", "beginbfrange<0001><0002><0061><0003><0004>[<D83DDE00><FB03>]endbfrange")),
		"日本a":                  page("<93fa967b61>Tj", fmt.Sprintf(composite, "90ms-RKSJ-H")),
		"said so":              page("/Span<</ActualText(said)>>BDC(xyz)Tj EMC( so)Tj", helvetica),
		"after the image":      page("BI/W 1/H 1 ID \x00(EI\xff\nEI\n(after the image)Tj", helvetica),
		"page\nform":           page("(page)Tj/X Do", helvetica, stream("/Subtype/Form/Matrix[1 0 0 1 0 -20]", "BT(form)Tj ET/X Do")),
		"plain":                append([]byte("\r\n"), bytes.Replace(plain, []byte("startxref\n"), []byte("startxref\n1"), 1)...),

		"The efficient beaver is invoked as a login shell, given a negative number, and finishes fifty dams before the first frost\nof a long winter.": sample(t, "ghostscript-encrypted.pdf"),
	} {
		if got, err := extract.ReadPDF(t.Context(), pdf, 20); err != nil || got.Text != want {
			t.Errorf("got %q, %v; want %q", got.Text, err, want)
		}
	}
}

func TestPDFPrintedByChromium(t *testing.T) {
	const first = "Quarterly office report\n" +
		"The efficient beaver finishes fifty dams: naïve café, Straße, Łódź, “quoted” — €5. Boldface and H2O.\n" +
		"Привет мир. Γειά σου κόσμε. 你好，世界。\nשלום עולם 123 טוב\nمرحبا بالعالم\nName Count\nLogs 42"
	for most, want := range map[int]extract.PDF{1: {first, 1, 2}, 20: {first + "\n\nSecond page", 2, 2}} {
		if got, err := extract.ReadPDF(t.Context(), sample(t, "chromium.pdf"), most); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestPDFRefusals(t *testing.T) {
	// Each form draws the next one twice.
	var doubling []string
	for i := range 40 {
		doubling = append(doubling, stream(fmt.Sprintf("/Subtype/Form/Resources<</XObject<</X %d 0 R>>>>", 7+i), "/X Do/X Do"))
	}
	doubling = append(doubling, stream("/Subtype/Form", "("+strings.Repeat("x", 1<<16)+")Tj"))
	wordy := stream("", "beginbfchar<78><"+strings.Repeat("4e00", 256)+">endbfchar")

	for want, pdf := range map[string][]byte{
		"not a PDF":          []byte("<html>Sign in</html>"),
		"not a readable PDF": []byte("%PDF-1.7\nand no more"),
		"needs a password":   sample(t, "password.pdf"),
		"runs in a circle":   file(catalog, "<</Type/Pages/Kids[3 0 R]>>", "<</Type/Pages/Kids[2 0 R 2 0 R]>>"),
		"has no pages":       file(catalog, "<</Type/Pages/Count 999999999/Kids[]>>"),
		"more than 16 MiB":   page(strings.Repeat(" ", 16<<20), helvetica),
		"than 4 MiB of text": page("/X Do", "<</ToUnicode 47 0 R>>", append(doubling, wordy)...),
	} {
		if _, err := extract.ReadPDF(t.Context(), pdf, 20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPDFStopsWithItsCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := extract.ReadPDF(ctx, sample(t, "chromium.pdf"), 20); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzPDFContent(f *testing.F) {
	f.Add(`[(a\1)-300<0062>]TJ q 1 0 0 1 0 0 cm/X Do Q/P<</ActualText(x)>>BDC 1 2(b)" EMC`, "<00><ff>endcodespacerange<01><02>[<0061>/a]endbfrange")
	f.Fuzz(func(t *testing.T, content, characterMap string) {
		for _, font := range []string{"<</ToUnicode 6 0 R>>", "<</Subtype/Type0/Encoding 6 0 R/ToUnicode 6 0 R>>"} {
			if _, err := extract.ReadPDF(t.Context(), page(content, font, stream("/Subtype/Form", characterMap)), 1); err != nil {
				t.Fatal(err)
			}
		}
	})
}
