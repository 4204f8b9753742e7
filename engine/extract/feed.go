// Package extract reads the text of a PDF and the entries of a feed.
package extract

import (
	"cmp"
	"errors"
	"slices"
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

// ReadFeed returns the first entries of an Atom, RSS 2 or RSS 1 feed. declared is the
// charset that came with the document, if any, and outranks the one inside it.
func ReadFeed(document []byte, declared string, most int) (Feed, error) {
	x := newXMLReader(document, declared)
	root := x.child(0)
	if root == nil || !slices.Contains([]string{"feed", "rss", "RDF"}, root.Name.Local) {
		return Feed{}, errors.New("it is neither an Atom nor an RSS feed")
	}
	var feed Feed
	var title choice
	var read func(parent *element)
	read = func(parent *element) {
		for e := x.child(parent.depth); e != nil; e = x.child(parent.depth) {
			switch e.Name.Local {
			case "channel":
				read(e)
			case "title":
				title.offer(x.text(e), e.Name.Space == parent.Name.Space)
			case "entry", "item":
				if feed.Total++; feed.Total <= most {
					feed.Entries = append(feed.Entries, readEntry(x, e))
				}
			}
		}
	}
	read(root)
	feed.Title = title.text
	return feed, x.err
}

// choice is the first text that is not blank. The feed's own element wins over an
// extension's of the same name, such as media:title.
type choice struct {
	text string
	own  bool
}

func (c *choice) offer(text string, own bool) {
	if text != "" && (c.text == "" || own && !c.own) {
		*c = choice{text, own}
	}
}

func readEntry(x *xmlReader, parent *element) Entry {
	var categories []string
	found := map[string]choice{}
	for e := x.child(parent.depth); e != nil; e = x.child(parent.depth) {
		text := ""
		switch e.Name.Local {
		case "title", "creator", "id", "guid", "published", "pubDate", "date", "updated":
			text = x.text(e)
		case "author":
			text = x.textOrChild(e, "name")
		case "link":
			if rel := e.attribute("rel"); rel == "" || rel == "alternate" {
				text = cmp.Or(e.attribute("href"), x.text(e))
			}
		case "category":
			if name := cmp.Or(e.attribute("term"), x.text(e)); name != "" {
				categories = append(categories, name)
			}
		}
		if text != "" {
			best := found[e.Name.Local]
			best.offer(text, e.Name.Space == parent.Name.Space)
			found[e.Name.Local] = best
		}
	}
	return Entry{
		Title:      found["title"].text,
		Link:       found["link"].text,
		Author:     cmp.Or(found["author"].text, found["creator"].text),
		ID:         cmp.Or(found["id"].text, found["guid"].text),
		Published:  cmp.Or(found["published"].text, found["pubDate"].text, found["date"].text),
		Updated:    found["updated"].text,
		Categories: categories,
	}
}
