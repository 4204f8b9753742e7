package compile

import (
	"fmt"
	"regexp"
)

// lookalikes are the files that people give in place of a policy, each told by a top-level key.
var lookalikes = []struct {
	key    *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`(?m)(^|\A\x{FEFF})(openapi|swagger):|"(openapi|swagger)"\s*:\s*"[23]\.`), "an API document; `mcp-beaver init` writes a guardfile from it"},
	{regexp.MustCompile(`(?m)(^|\A\x{FEFF})(mcp|orgs):`), "a gateway's config; give its directory to `up`, `lint` or `beaverctl push`"},
}

// orMistaken replaces the faults of a file that is no policy at all with what it is.
func orMistaken(faults error, path string) error {
	const sniffBytes = 64 << 10 // A document may be over a policy's limit.
	start, _ := new(folder).read(path, sniffBytes)
	if isPolicy.Match(start) {
		return faults
	}
	for _, l := range lookalikes {
		if l.key.Match(start) {
			return fmt.Errorf("%s is %s", path, l.advice)
		}
	}
	return faults
}

var isPolicy = regexp.MustCompile(`(?m)(^|\A\x{FEFF})(wrap |mcp-upstream |server:)`)
