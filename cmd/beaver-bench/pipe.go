package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"sync"
)

// A pipe is a server's standard input and output, which all lines to it share.
type pipe struct {
	requests *os.File
	// waiting maps the id of a call to its *stdioLine.
	waiting sync.Map
	ended   chan struct{}
}

// newPipe attaches to a command. started must be called once that has started, or failed to.
func newPipe(cmd *exec.Cmd) (_ *pipe, started func(), err error) {
	stdin, requests, inErr := os.Pipe()
	replies, stdout, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, nil, err
	}
	cmd.Stdin, cmd.Stdout = stdin, stdout
	p := &pipe{requests: requests, ended: make(chan struct{})}
	go p.deliver(replies)
	return p, func() { _, _ = stdin.Close(), stdout.Close() }, nil // The server has its own copies.
}

func (p *pipe) deliver(replies *os.File) {
	defer close(p.ended)
	defer replies.Close()    //nolint:errcheck // It was only read.
	defer p.requests.Close() //nolint:errcheck // The server has gone.
	for lines := newLineScanner(replies); lines.Scan(); {
		if waiter, ok := p.waiting.LoadAndDelete(idOf(lines.Bytes())); ok {
			l := waiter.(*stdioLine)
			l.reply = append(l.reply[:0], lines.Bytes()...)
			l.answered <- struct{}{}
		}
	}
}

func idOf(message []byte) string {
	_, rest, _ := bytes.Cut(message, []byte(`"id":`))
	id, _, _ := bytes.Cut(rest, []byte(","))
	return string(id)
}

func newLineScanner(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, math.MaxInt)
	return lines
}

type stdioLine struct {
	*pipe
	reply    []byte
	answered chan struct{}
}

func dialStdio(to *target, r request) (line, []byte, error) {
	return &stdioLine{pipe: to.pipe, answered: make(chan struct{}, 1)}, []byte(r.body + "\n"), nil
}

func (l *stdioLine) exchange(request []byte) ([]byte, error) {
	l.waiting.Store(idOf(request), l)
	if _, err := l.requests.Write(request); err != nil {
		return nil, err
	}
	select {
	case <-l.answered:
		return l.reply, nil
	case <-l.ended:
		return nil, errors.New("the server closed its output")
	}
}

// Close ends the server's input, and so every line to it.
func (l *stdioLine) Close() error { return l.requests.Close() }
