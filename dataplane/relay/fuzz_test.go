package relay

import "testing"

// No id opens but one that was issued, letter for letter.
func FuzzIDs(f *testing.F) {
	key := func() []byte { return []byte("a key that the workers share") }
	f.Add("127.0.0.1:1", uint8(0), uint8(1), "A")
	f.Add("[::1]:8080", uint8(200), uint8(0), "A")
	f.Add("00", uint8(200), uint8(0), "0")
	f.Add("", uint8(9), uint8(0), "\n")
	f.Fuzz(func(t *testing.T, address string, at, removed uint8, inserted string) {
		issuer, peer, stranger := New(address, key), New("", key), New("", func() []byte { return []byte("another key") })
		id := issuer.NewID()
		if peer.openText("id", id) != issuer.instance+" "+address || stranger.openText("id", id) != "" || peer.openText("answer", id) != "" {
			t.Fatalf("%s does not open for its own key and purpose alone", id)
		}
		from := min(int(at), len(id))
		if altered := id[:from] + inserted + id[min(from+int(removed), len(id)):]; altered != id && peer.openText("id", altered) != "" {
			t.Errorf("%q opens in place of %q", altered, id)
		}
	})
}
