package manual

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// session is one reader's shell.
type session struct {
	*product
	t       *testing.T
	dir     string
	shell   *interp.Runner
	printed output
	// upstream is the URL of the stand-in for every other host.
	upstream string
	// real maps the page's ports and ids to this session's.
	real map[string]string
	// detach is set while a line that ends in "&" runs.
	detach  bool
	servers []*server
}

func (p *product) newSession(t *testing.T) *session {
	s := &session{product: p, t: t, dir: t.TempDir(), upstream: startUpstream(t), real: map[string]string{}}
	var err error
	s.shell, err = interp.New(interp.Dir(s.dir), interp.StdIO(nil, &s.printed, &s.printed), interp.CallHandler(s.call), interp.ExecHandlers(s.exec),
		interp.Env(expand.ListEnviron(
			"PATH="+p.bin+string(os.PathListSeparator)+os.Getenv("PATH"), "HOME="+s.dir, "TMPDIR="+s.dir,
			"XDG_STATE_HOME="+filepath.Join(s.dir, ".local/state"), "BEAVER_CONTROL="+s.localise("127.0.0.1:4748"),
			"HTTP_PROXY="+s.upstream, "HTTPS_PROXY="+s.upstream)))
	if err = errors.Join(err, os.CopyFS(filepath.Join(s.dir, "examples"), os.DirFS(filepath.Join(p.root, "examples")))); err != nil {
		t.Fatal(err)
	}
	return s
}

var (
	loopback = regexp.MustCompile(`(localhost|127\.0\.0\.1):\d+`)
	origin   = regexp.MustCompile(`https://[a-z.]+`)
	ellipsis = regexp.MustCompile(` ?(\\\.){3} ?`) // As QuoteMeta writes it.
	id       = regexp.MustCompile(`\b[0-9a-f]{16}\b`)
	status   = regexp.MustCompile(`# exits (\d)`)
)

// localise turns a page's addresses and ids into the session's.
func (s *session) localise(text string) string {
	text = loopback.ReplaceAllStringFunc(text, func(address string) string {
		host, port, _ := strings.Cut(address, ":")
		if s.real[port] == "" {
			free, err := component.FreeAddr()
			if err != nil {
				s.t.Fatal(err)
			}
			_, s.real[port], _ = strings.Cut(free, ":")
		}
		return host + ":" + s.real[port]
	})
	for _, shown := range id.FindAllString(text, -1) {
		if s.real[shown] != "" {
			text = strings.ReplaceAll(text, shown, s.real[shown])
		}
	}
	return origin.ReplaceAllString(text, s.upstream)
}

// take runs a step, and checks how it ends.
func (s *session) take(st step, showsOutput bool) error {
	attempt := func(context.Context) error {
		printed, err := s.run(s.t.Context(), st.text)
		if err == nil && showsOutput && !s.matches(st.shown, printed) {
			return fmt.Errorf("printed:\n%s\nbut the page shows:\n%s", printed, st.shown)
		}
		return err
	}
	if strings.HasPrefix(st.text, "beaverctl audit") { // Calls reach the audit a moment later.
		return component.Await(s.t.Context(), attempt)
	}
	return attempt(s.t.Context())
}

func (s *session) run(ctx context.Context, line string) (printed string, err error) {
	script, err := syntax.NewParser().Parse(strings.NewReader(s.localise(line)), "")
	if err != nil {
		return "", err
	}
	var want uint64
	if stated := status.FindStringSubmatch(line); stated != nil {
		want, _ = strconv.ParseUint(stated[1], 10, 8)
	}
	for _, statement := range script.Stmts {
		s.detach, statement.Background = statement.Background, false
		err = s.shell.Run(ctx, statement)
		printed += s.printed.take()
		if got, exited := errors.AsType[interp.ExitStatus](err); err != nil && !exited {
			return "", fmt.Errorf("failed: %w\n%s", err, printed)
		} else if uint64(got) != want {
			return "", fmt.Errorf("exited with %d, not %d:\n%s", uint8(got), want, printed)
		}
	}
	return printed, nil
}

// matches compares word by word, and learns the real value of each id that is new.
func (s *session) matches(shown, printed string) bool {
	known := slices.Collect(maps.Values(s.real))
	pattern := regexp.QuoteMeta(strings.Join(strings.Fields(s.localise(shown)), " "))
	pattern = ellipsis.ReplaceAllString(pattern, ".*")
	var fresh []string
	pattern = id.ReplaceAllStringFunc(pattern, func(shown string) string {
		if slices.Contains(known, shown) {
			return shown
		}
		fresh = append(fresh, shown)
		return "([0-9a-f]{16})"
	})
	found := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(strings.Join(strings.Fields(printed), " "))
	for i := 1; i < len(found); i++ {
		s.real[fresh[i-1]] = found[i]
	}
	return found != nil
}

// output is written by the processes of a pipeline at once.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.text.Reset()
	return o.text.String()
}
