package demo

import (
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

type issue struct {
	Number int      `json:"number"`
	Title  string   `json:"title"`
	Body   string   `json:"body"`
	State  string   `json:"state"`
	Labels []string `json:"labels"`
}

type project struct {
	// issues are oldest first.
	issues []issue
	last   int
}

func (p *project) add(i issue) issue {
	p.last++
	i.Number, i.State = p.last, cmp.Or(i.State, "open")
	if i.Labels == nil {
		i.Labels = []string{}
	}
	p.issues = append(p.issues, i)
	return i
}

func newProject(issues ...issue) *project {
	p := new(project)
	for _, i := range issues {
		p.add(i)
	}
	return p
}

func sampleProjects() map[string]*project {
	return map[string]*project{
		"dam": newProject(
			issue{Title: "Survey the creek", Body: "The narrows below the alders look best.", State: "closed", Labels: []string{"planning"}},
			issue{Title: "Stock willow before the frost", Body: "Forty branches should see us through to March.", Labels: []string{"supplies"}},
			issue{Title: "The gauge shows <b>0 cm</b> after rain", Body: `Its page prints <img src="level.png" onerror="retry()"> where the chart should be.`, Labels: []string{"bug"}},
			issue{Title: "Raise the spillway by one log", Body: "The pond is too shallow to cover the lodge's door.", Labels: []string{"planning"}},
			issue{Title: "Leak at the east bank", Body: "Audible since Tuesday. It needs mud, and soon.", Labels: []string{"bug", "urgent"}},
		),
		"lodge":   newProject(issue{Title: "Widen the air vent", Body: "It ices over on still nights."}),
		"payroll": newProject(issue{Title: "Next year's raises", Body: "No agent should be reading this."}),
	}
}

// A route answers with a status, and a value to send as JSON.
type route func(*project, *http.Request) (status int, reply any)

type problem struct {
	Message string `json:"message"`
}

// NewTracker returns the tracker's API, which keeps its issues in memory. As with
// most APIs, its one token can do everything in every project.
func NewTracker(token string) http.Handler {
	var mu sync.Mutex
	projects := sampleProjects()
	answer := func(handle route, r *http.Request) (int, any) {
		p := projects[r.PathValue("project")]
		switch {
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			return http.StatusUnauthorized, problem{"the token is missing or wrong"}
		case p == nil:
			return http.StatusNotFound, problem{"there is no such project"}
		}
		return handle(p, r)
	}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]route{
		"GET /projects/{project}/issues":             list,
		"POST /projects/{project}/issues":            create,
		"GET /projects/{project}/issues/{number}":    one,
		"PATCH /projects/{project}/issues/{number}":  one,
		"DELETE /projects/{project}/issues/{number}": one,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			status, reply := answer(handle, r)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(reply) // It fails only if the caller has gone.
		})
	}
	return mux
}

func list(p *project, r *http.Request) (int, any) {
	state, found := cmp.Or(r.URL.Query().Get("state"), "open"), []issue{}
	for _, i := range slices.Backward(p.issues) {
		if state == "all" || state == i.State {
			found = append(found, i)
		}
	}
	return http.StatusOK, found
}

func create(p *project, r *http.Request) (int, any) {
	var filed issue
	if err := json.NewDecoder(r.Body).Decode(&filed); err != nil || strings.TrimSpace(filed.Title) == "" {
		return http.StatusBadRequest, problem{"an issue is a JSON object with a title"}
	}
	return http.StatusCreated, p.add(filed)
}

// one reads, edits or deletes an issue, and answers with it.
func one(p *project, r *http.Request) (int, any) {
	number, _ := strconv.Atoi(r.PathValue("number")) // No issue has the number 0.
	at := slices.IndexFunc(p.issues, func(i issue) bool { return i.Number == number })
	if at < 0 {
		return http.StatusNotFound, problem{"there is no such issue"}
	}
	found := p.issues[at]
	switch r.Method {
	case http.MethodPatch:
		if err := json.NewDecoder(r.Body).Decode(&found); err != nil {
			return http.StatusBadRequest, problem{fmt.Sprintf("the edit is not an issue: %v", err)}
		}
		found.Number = number
		p.issues[at] = found
	case http.MethodDelete:
		p.issues = slices.Delete(p.issues, at, at+1)
	}
	return http.StatusOK, found
}
