package shape

import "testing"

// The format's own decoder reads each of these back as the JSON beside it.
func TestTOON(t *testing.T) {
	for json, want := range map[string]string{
		`[{"id":1,"n a":"x|y"},{"id":2,"n a":"05"}]`: "[2|]{id|\"n a\"}:\n  1|\"x|y\"\n  2|\"05\"",
		`[[{"id":1}],[]]`: "[2|]:\n  - [1|]:\n    - id: 1\n  - [0|]:",
	} {
		if got, ok := encodeTOON([]byte(json)); !ok || string(got) != want {
			t.Errorf("%s gave\n%s\nwant\n%s", json, got, want)
		}
	}
}
