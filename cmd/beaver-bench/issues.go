package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A page looks like an issue tracker's reply to a search.
type page struct {
	Total  int      `json:"total_count"`
	Cursor string   `json:"next_cursor"`
	Labels []label  `json:"labels"`
	Issues []record `json:"issues"`
}

type label struct {
	Name  string `json:"name"`
	Color string `json:"color"`
}

type record struct {
	Number    int        `json:"number"`
	URL       string     `json:"html_url"`
	Title     string     `json:"title"`
	Body      string     `json:"body"`
	Author    author     `json:"user"`
	Labels    []label    `json:"labels"`
	Locked    bool       `json:"locked"`
	Score     float64    `json:"score"`
	CreatedAt time.Time  `json:"created_at"`
	ClosedAt  *time.Time `json:"closed_at"`
}

type author struct {
	ID    int    `json:"id"`
	Login string `json:"login"`
}

var (
	labels = []label{{"bug", "d73a4a"}, {"needs review", "fbca04"}}

	// Mostly plain words, with the escapes and non-ASCII text that real issues have.
	english = append(strings.Fields(`
		the a of to in is when after with from and not it this should fails returns request
		server client build release timeout retry cache token branch merge config upgrade
		error page list empty slow missing expected version default worker again only`),
		`"quoted"`, "\n\n", "\n\t", `C:\temp`, "<br>", "café", "größer", "日本語", "🦫")
)

// pageOf returns a style whose records are written in these words.
func pageOf(words []string) style {
	return func(random *rand.Rand, size int) []byte {
		p := page{Total: 4821, Labels: labels, Issues: []record{}}
		room := size - len(encode(p))
		for {
			issue := newRecord(random, words, len(p.Issues)+1)
			if room -= len(encode(issue)) + len(","); room < 0 {
				break
			}
			p.Issues = append(p.Issues, issue)
		}
		p.Cursor = strings.Repeat("c", size-len(encode(p)))
		return encode(p)
	}
}

func newRecord(random *rand.Rand, words []string, number int) record {
	prose := func(length int) string {
		chosen := make([]string, length)
		for i := range chosen {
			chosen[i] = words[random.IntN(len(words))]
		}
		return strings.Join(chosen, " ")
	}
	user := random.IntN(5000)
	return record{
		Number:    number,
		URL:       fmt.Sprintf("https://git.example.com/acme/widgets/issues/%d", number),
		Title:     prose(5),
		Body:      prose(10 + random.IntN(20)),
		Author:    author{ID: user, Login: fmt.Sprintf("user%d", user)},
		Labels:    labels[:random.IntN(2)],
		Locked:    random.IntN(10) == 0,
		Score:     float64(random.IntN(10000)) / 100,
		CreatedAt: time.Date(2025, time.January, 1, 0, 0, random.IntN(3e7), 0, time.UTC),
	}
}

func encode[T page | record](value T) []byte {
	encoded, _ := json.Marshal(value) // Neither type has a value that JSON cannot hold.
	return encoded
}
