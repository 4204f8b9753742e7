package secret

import (
	"bytes"
	"encoding/json"
	"html"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestASecretIsFoundAtEveryOffsetOfALargeReply(t *testing.T) {
	for _, secret := range []string{"abcd1234", "abcd12345", "aaaaaaaaaaaa", "Zx81kQp0LmN3vB7cT5yR2wE9uI4oP6sD"} {
		var set Set
		set.Add(secret)
		for before := range 80 {
			for _, around := range [][2]int{{before, 3000}, {3000 + before, 0}, {3000, before}} {
				head, tail := strings.Repeat(".", around[0]), strings.Repeat(".", around[1])
				if got := set.MaskResult([]byte(head + secret + tail)); string(got) != head+Placeholder+tail {
					t.Fatalf("%s, between %v, was not masked", secret, around)
				}
			}
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("k3y/with+odd&<\"marks é", "some text", uint16(3000))
	f.Add("abcdefghabcdefgh", "abcdefgh", uint16(2041))
	f.Add(`0\\\0%25&amp;`+"\a", "", uint16(0))
	f.Fuzz(func(t *testing.T, secret, other string, padding uint16) {
		// Its ends must be its own, or a shorter spelling of it could be found inside the echo.
		if secret = "Q" + secret + "Q"; len(secret) < MinResultLength || !utf8.ValidString(secret) || strings.Count(secret+other, "Q") != 2 {
			return
		}
		var set Set
		set.Add(secret)
		quoted, _ := json.Marshal(secret)
		around := append(bytes.Repeat([]byte("."), int(padding)), other...)
		for _, echo := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret), string(quoted[1 : len(quoted)-1])} {
			if got := set.MaskResult([]byte(string(around) + echo + other)); string(got) != string(around)+Placeholder+other {
				t.Errorf("%q became %q", echo, bytes.TrimLeft(got, "."))
			}
		}
	})
}
