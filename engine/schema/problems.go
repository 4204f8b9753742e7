package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

// place is where a value sits. It is spelled out only when something is wrong.
type place struct {
	parent *place
	key    string
	index  int // -1 for a key
}

func (p *place) String() string {
	switch {
	case p == nil:
		return ""
	case p.index >= 0:
		return fmt.Sprintf("%s[%d]", p.parent.String(), p.index)
	case p.parent == nil:
		return strings.Clone(p.key)
	}
	return p.parent.String() + "." + p.key
}

// maxProblems is how many faults one answer lists, so that a model can mend them
// all in one turn.
const maxProblems = 10

// explainedTrials is how deep among alternatives a problem is still put into
// words, which costs far more than finding it.
const explainedTrials = 2

var unexplained = []string{"it does not fit"}

// problems is the state of one check.
type problems struct {
	// subject names the outermost value.
	subject  string
	messages []string
	// rule is that of the first argument at fault.
	rule call.Rule

	// exact turns conversions off.
	exact bool
	// trials is how many alternatives enclose the value. One problem ends a trial.
	trials int
	// effort is what trials may still spend, in bytes read. Alternatives that
	// contain themselves would otherwise take exponential time.
	effort    int
	exhausted bool
}

func newProblems(subject string, value []byte) problems {
	return problems{subject: subject, effort: 1<<20 + 128*len(value)}
}

// settled reports whether looking further would change nothing.
func (p *problems) settled() bool {
	return p.exhausted || len(p.messages) == maxProblems || p.trials > 0 && len(p.messages) > 0
}

func (p *problems) add(at *place, format string, args ...any) {
	if p.settled() {
		return
	}
	if p.trials > explainedTrials {
		p.messages = unexplained
		return
	}
	subject := p.subject
	if at != nil {
		subject = fmt.Sprintf("argument %.200q", at.String())
	}
	p.record(at, subject+" "+fmt.Sprintf(format, args...))
}

func (p *problems) record(at *place, message string) {
	if p.trials == 0 && p.rule.Kind == 0 && at != nil {
		for at.parent != nil {
			at = at.parent
		}
		p.rule = call.Rule{Kind: call.InputRule, Subject: strings.Clone(at.key)}
	}
	p.messages = append(p.messages, message)
}

func (p *problems) err() error {
	switch {
	case p.exhausted:
		return errors.New(p.subject + " takes too long to check against its schema")
	case len(p.messages) == 0:
		return nil
	}
	return errors.New(strings.Join(p.messages, "; "))
}
