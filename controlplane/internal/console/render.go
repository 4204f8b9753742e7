package console

import (
	"bytes"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

// templates are parsed on first use, which keeps them out of every command's start.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"ago": ago, "changes": changes, "sentence": sentence,
		"moment":   func(t *timestamppb.Timestamp) string { return t.AsTime().Format("2006-01-02 15:04:05 UTC") },
		"readable": func(json string) string { return rawjson.Readable([]byte(json)) },
		"words":    func(name string) string { return strings.ReplaceAll(name, "_", " ") },
	}).ParseFS(files, "templates/*.html"))
})

// visit is one request, and who makes it.
type visit struct {
	http.ResponseWriter
	*http.Request
	session   session
	principal access.Principal
}

// Header and Write are the response's: the request has members of those names too.
func (v *visit) Header() http.Header         { return v.ResponseWriter.Header() }
func (v *visit) Write(p []byte) (int, error) { return v.ResponseWriter.Write(p) }

// page is what a template is given.
type page[Data any] struct {
	Title, Section, User, CSRF, Notice string
	Admin                              bool
	Data                               Data
}

func render[Data any](v *visit, code int, name, title string, data Data) {
	section, _, _ := strings.Cut(strings.TrimPrefix(v.URL.Path, Root), "/")
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name+".html", page[Data]{
		Title: title, Section: section, User: v.principal.Name, CSRF: v.session.csrf, Notice: v.session.notice,
		Admin: v.principal.Kind == token.Admin, Data: data,
	}); err != nil {
		http.Error(v, "the page cannot be drawn: "+err.Error(), http.StatusInternalServerError)
		return
	}
	v.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.WriteHeader(code)
	_, _ = v.Write(html.Bytes()) // A visitor who has gone cannot be told.
}

// show renders a page whose data is one message.
func (v *visit) show(code int, name, title, message string) { render(v, code, name, title, message) }

func (v *visit) goTo(path string) { http.Redirect(v, v.Request, path, http.StatusSeeOther) }

func (v *visit) fail(err error) {
	failure := status.Convert(err)
	code := runtime.HTTPStatusFromCode(failure.Code())
	v.show(code, "error", http.StatusText(code), sentence(failure.Message()))
}

func notFound(*visit) error { return status.Error(codes.NotFound, "there is no such page") }

func sentence(text string) string {
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

func ago(t *timestamppb.Timestamp) string {
	switch past := time.Since(t.AsTime()); {
	case past < time.Minute:
		return "just now"
	case past < time.Hour:
		return fmt.Sprintf("%d min ago", past/time.Minute)
	case past < 48*time.Hour:
		return fmt.Sprintf("%d h ago", past/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", past/(24*time.Hour))
	}
}

// change is one line of an authority diff.
type change struct{ Effect, Text string }

func changes(diff string) (lines []change) {
	for line := range strings.Lines(diff) {
		effect, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		lines = append(lines, change{effect, strings.TrimSpace(text)})
	}
	return lines
}
