// Package extract reads the text of a PDF and the entries of a feed.
package extract

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// Feed is an Atom or RSS feed without its article bodies.
type Feed struct {
	Title   string  `json:"title"`
	Entries []Entry `json:"entries"`
	// Total counts the entries that were left out as well.
	Total int `json:"-"`
}

// Entry is an Atom entry or an RSS item.
type Entry struct {
	Title      string   `json:"title,omitzero"`
	Link       string   `json:"link,omitzero"`
	Author     string   `json:"author,omitzero"`
	ID         string   `json:"id,omitzero"`
	Published  string   `json:"published,omitzero"`
	Updated    string   `json:"updated,omitzero"`
	Categories []string `json:"categories,omitzero"`
}

// xmlFeed covers Atom's feed, RSS 2's rss and RSS 1's RDF element.
type xmlFeed struct {
	XMLName      xml.Name
	Title        elements   `xml:"title"`
	ChannelTitle elements   `xml:"channel>title"`
	Entries      []xmlEntry `xml:"entry"`
	ChannelItems []xmlEntry `xml:"channel>item"`
	Items        []xmlEntry `xml:"item"`
}

type xmlEntry struct {
	Title     elements `xml:"title"`
	Links     elements `xml:"link"`
	Author    elements `xml:"author"`
	Creator   elements `xml:"creator"`
	ID        elements `xml:"id"`
	GUID      elements `xml:"guid"`
	Published elements `xml:"published"`
	PubDate   elements `xml:"pubDate"`
	Date      elements `xml:"date"`
	Updated   elements `xml:"updated"`
	Category  elements `xml:"category"`
}

type element struct {
	Text string `xml:",chardata"`
	Name string `xml:"name"`
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
	Term string `xml:"term,attr"`
}

// elements share a local name. Extensions repeat names, as media:title does.
type elements []element

// text returns the first that is not blank.
func (all elements) text() string {
	for _, e := range all {
		if text := cmp.Or(strings.TrimSpace(e.Name), strings.TrimSpace(e.Text)); text != "" {
			return text
		}
	}
	return ""
}

// ReadFeed returns a feed's first entries. declared is the charset that came with
// the document, if any, and outranks the one inside it.
func ReadFeed(document []byte, declared string, most int) (Feed, error) {
	input, charsetReader := io.Reader(bytes.NewReader(document)), charset.NewReaderLabel
	if decoded, err := charset.NewReaderLabel(declared, input); err == nil {
		input, charsetReader = decoded, func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	}
	decoder := xml.NewDecoder(input)
	decoder.Strict, decoder.Entity, decoder.CharsetReader = false, xml.HTMLEntity, charsetReader

	var parsed xmlFeed
	err := decoder.Decode(&parsed)
	if root := parsed.XMLName.Local; root != "feed" && root != "rss" && root != "RDF" {
		return Feed{}, errors.New("it is neither an Atom nor an RSS feed")
	}
	if err != nil {
		return Feed{}, fmt.Errorf("the feed is malformed: %w", err)
	}
	entries := append(append(parsed.Entries, parsed.ChannelItems...), parsed.Items...)
	feed := Feed{Title: cmp.Or(parsed.Title.text(), parsed.ChannelTitle.text()), Total: len(entries)}
	for _, entry := range entries[:min(most, len(entries))] {
		feed.Entries = append(feed.Entries, entry.normalize())
	}
	return feed, nil
}

func (x xmlEntry) normalize() Entry {
	entry := Entry{
		Title:     x.Title.text(),
		Author:    cmp.Or(x.Author.text(), x.Creator.text()),
		ID:        cmp.Or(x.ID.text(), x.GUID.text()),
		Published: cmp.Or(x.Published.text(), x.PubDate.text(), x.Date.text()),
		Updated:   x.Updated.text(),
	}
	for _, link := range x.Links {
		if link.Rel == "" || link.Rel == "alternate" {
			entry.Link = cmp.Or(entry.Link, strings.TrimSpace(link.Href), strings.TrimSpace(link.Text))
		}
	}
	for _, category := range x.Category {
		if name := cmp.Or(strings.TrimSpace(category.Term), strings.TrimSpace(category.Text)); name != "" {
			entry.Categories = append(entry.Categories, name)
		}
	}
	return entry
}
