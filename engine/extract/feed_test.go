package extract_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-beaver/mcp-beaver/engine/extract"
)

func TestFeeds(t *testing.T) {
	for name, c := range map[string]struct {
		document string
		want     extract.Feed
	}{
		"atom": {`<feed xmlns="http://www.w3.org/2005/Atom"><title> Dams </title><entry>
			<source><title>Elsewhere</title></source><media:title>Thumbnail</media:title>
			<title type="xhtml"><div>A <b>big</b> one</div></title><content>Dropped</content>
			<link rel="enclosure" href="/a.mp3"/><link href="/a"/><link rel="alternate" href="/b"/>
			<author><email>a@example.com</email><name>Ada</name></author><id>1</id>
			<published>P</published><updated>U</updated><category term="mud"/><category>wood</category>
			</entry><entry/><entry><title>Past the limit</title></entry></feed>`,
			extract.Feed{Title: "Dams", Total: 3, Entries: []extract.Entry{
				{Title: "A big one", Link: "/a", Author: "Ada", ID: "1", Published: "P", Updated: "U", Categories: []string{"mud", "wood"}}, {},
			}}},
		"rss 2": {`<rss><channel><image><title>Logo</title></image><title>Dams</title><item>
			<title><![CDATA[<b> & co]]></title><link> /a?x=1&y=2 </link><dc:creator>Ada</dc:creator><guid>1</guid><pubDate>P</pubDate>
			</item></channel></rss>`,
			extract.Feed{Title: "Dams", Total: 1, Entries: []extract.Entry{{Title: "<b> & co", Link: "/a?x=1&y=2", Author: "Ada", ID: "1", Published: "P"}}}},
		"rss 1": {`<rdf:RDF><channel><title>Dams</title><items/></channel><item><dc:date>P</dc:date></item></rdf:RDF>`,
			extract.Feed{Title: "Dams", Total: 1, Entries: []extract.Entry{{Published: "P"}}}},
		"loose html": {"<rss><channel><item><description>a<br>b</p></description><title>R&D&nbsp;\x0b1</title></item><item><title>2</title></item></channel></rss>",
			extract.Feed{Total: 2, Entries: []extract.Entry{{Title: "R&D\u00a01"}, {Title: "2"}}}},
	} {
		got, err := extract.ReadFeed([]byte(c.document), "", 2)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestFeedCharsets(t *testing.T) {
	feed := func(label string) string {
		return `<?xml version="1.0" encoding="` + label + `"?><feed><title>Café</title></feed>`
	}
	latin, _ := charmap.ISO8859_1.NewEncoder().String(feed("ISO-8859-1"))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(feed("UTF-16"))
	for _, c := range [][2]string{{latin, ""}, {wide, ""}, {feed("ISO-8859-1"), "utf-8"}, {"\uFEFF" + feed("UTF-8"), "iso-8859-1"}} {
		if got, err := extract.ReadFeed([]byte(c[0]), c[1], 1); err != nil || got.Title != "Café" {
			t.Errorf("%q as %q: got %q, %v", c[0], c[1], got.Title, err)
		}
	}
}

func TestFeedRefusals(t *testing.T) {
	for document, want := range map[string]string{
		"":                                     "neither",
		`{"items":[]}`:                         "neither",
		"<html><item/></html>":                 "neither",
		"<rss><channel><item/>":                "breaks off",
		"<feed><title>1 < 2</title></feed>":    "malformed",
		"<feed>" + strings.Repeat("<a>", 2000): "1000 levels",
	} {
		if _, err := extract.ReadFeed([]byte(document), "", 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", document, err, want)
		}
	}
}
