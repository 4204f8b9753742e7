package openapi_test

import (
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

func TestLibraryExample(t *testing.T) {
	const books, loans = " /branches/{branch}/books", " /branches/{branch}/loans"
	const reading = "get_book GET" + books + "/{isbn}; list_book GET" + books + "; "
	for file, want := range map[string]string{
		"kiosk": reading + "mcp_beaver_info  ",
		"desk": "close_loan PATCH" + loans + "/{id}; create_loan POST" + loans + "; " + reading +
			"list_loan GET" + loans + "; mcp_beaver_info  ; replace_cover PUT" + books + "/{isbn}/cover",
	} {
		result, err := compile.File("../../examples/library/"+file+".mcp.kdl", compile.Options{})
		if err != nil || result.Warnings != nil || routes(result) != want {
			t.Errorf("%s: got %s, %q, %v\nwant %s", file, routes(result), result.Warnings, err, want)
		}
	}
}
