package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
)

// A line carries one call at a time.
type line interface {
	// exchange sends a request and returns its reply, which the next exchange overwrites.
	exchange(request []byte) ([]byte, error)
	Close() error
}

// A dialer opens a line, and spells the request for it.
type dialer func(*target, request) (_ line, spelled []byte, _ error)

type httpLine struct {
	net.Conn
	reader *bufio.Reader
	reply  bytes.Buffer
}

func dialHTTP(to *target, r request) (line, []byte, error) {
	l, err := connect(to)
	return l, r.overHTTP(to), err
}

func connect(to *target) (*httpLine, error) {
	conn, err := net.Dial("tcp", to.addr)
	return &httpLine{Conn: conn, reader: bufio.NewReader(conn)}, err
}

func (l *httpLine) send(request []byte) (*http.Response, error) {
	if _, err := l.Write(request); err != nil {
		return nil, err
	}
	return http.ReadResponse(l.reader, nil)
}

func (l *httpLine) exchange(request []byte) ([]byte, error) {
	response, err := l.send(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	l.reply.Reset()
	if _, err := l.reply.ReadFrom(response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusAccepted {
		return nil, fmt.Errorf("status %s: %.300s", response.Status, &l.reply)
	}
	return l.reply.Bytes(), nil
}

// An eventStream is a reply that stays open.
type eventStream struct {
	net.Conn
	lines *bufio.Scanner
}

func openStream(to *target, r request) (*eventStream, error) {
	l, err := connect(to)
	if err != nil {
		return nil, err
	}
	response, err := l.send(r.overHTTP(to)) //nolint:bodyclose // Closing the connection ends it.
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %s", response.Status)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return &eventStream{l.Conn, newLineScanner(response.Body)}, nil
}

// next returns the data of the next event.
func (s *eventStream) next() ([]byte, error) {
	for s.lines.Scan() {
		if data, ok := bytes.CutPrefix(s.lines.Bytes(), []byte("data: ")); ok {
			return data, nil
		}
	}
	return nil, errors.Join(errors.New("the stream ended"), s.lines.Err())
}

// An sseLine is a session of the HTTP+SSE transport.
type sseLine struct {
	posts  *httpLine
	events *eventStream
}

func dialSSE(to *target, r request) (line, []byte, error) {
	events, err := openStream(to, request{method: "GET", path: "/sse"})
	if err != nil {
		return nil, nil, err
	}
	endpoint, err := events.next()
	if err != nil {
		return nil, nil, errors.Join(err, events.Close())
	}
	posts, err := connect(to)
	return &sseLine{posts, events}, r.at(string(endpoint)).overHTTP(to), err
}

func (l *sseLine) exchange(request []byte) ([]byte, error) {
	if _, err := l.posts.exchange(request); err != nil {
		return nil, err
	}
	return l.events.next()
}

func (l *sseLine) Close() error { return errors.Join(l.posts.Close(), l.events.Close()) }
