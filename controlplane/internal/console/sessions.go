package console

import (
	"crypto/rand"
	"maps"
	"sync"
	"time"
)

const (
	sessionLifetime = 12 * time.Hour
	linkLifetime    = time.Hour
	// maxSessions is for each token, so that one holder cannot sign the others out.
	maxSessions = 32
)

// session stands for a token, which never goes back to the browser.
type session struct {
	id, token string
	// csrf must come with every form.
	csrf    string
	expires time.Time
	// isLink marks a code that can only be exchanged, once, for a session.
	isLink bool
	// notice is shown on the next page.
	notice string
}

// sessions live in memory, so a restart signs everybody out.
type sessions struct {
	mu   sync.Mutex
	byID map[string]*session
}

func newSessions() *sessions { return &sessions{byID: map[string]*session{}} }

func (all *sessions) open(token string, isLink bool) (id string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(all.byID, func(_ string, s *session) bool { return now.After(s.expires) })
	var oldest *session
	held := 0
	for _, s := range all.byID {
		if s.token == token {
			if held++; oldest == nil || s.expires.Before(oldest.expires) {
				oldest = s
			}
		}
	}
	if held >= maxSessions {
		delete(all.byID, oldest.id)
	}
	s := &session{id: rand.Text(), token: token, csrf: rand.Text(), expires: now.Add(sessionLifetime), isLink: isLink}
	if isLink {
		s.expires = now.Add(linkLifetime)
	}
	all.byID[s.id] = s
	return s.id
}

// use returns a session, and takes its notice away. It uses a link up.
func (all *sessions) use(id string, isLink bool) (session, bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s == nil || s.isLink != isLink || time.Now().After(s.expires) {
		return session{}, false
	}
	found := *s
	if s.notice = ""; isLink {
		delete(all.byID, id)
	}
	return found, true
}

func (all *sessions) tell(id, notice string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s := all.byID[id]; s != nil {
		s.notice = notice
	}
}

func (all *sessions) close(id string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, id)
}
