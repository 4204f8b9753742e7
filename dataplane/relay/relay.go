// Package relay lets any worker take a message for a stream that is open on another.
//
// The stream's id is sealed with a key that the workers share, and names its
// worker. A request travels sealed too, for that one process: it carries a
// caller's token, and the address may have passed to a stranger.
package relay

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

// Path is where a worker takes relayed requests.
const Path = "/relay"

const (
	// proofHeader is the sealed length of a request's body, which proves the sender
	// before the body is read. An answer has that sealed again, which proves the receiver.
	proofHeader = "Beaver-Relay"

	dialTimeout = 2 * time.Second
)

var text = base64.RawURLEncoding

// Relay is one process's end.
type Relay struct {
	key       func() []byte
	address   string
	instance  string
	transport *http.Transport
}

// New returns the Relay of a worker that its peers reach at address. They must
// have the same key, which is asked for at each use.
func New(address string, key func() []byte) *Relay {
	return &Relay{key: key, address: address, instance: rand.Text(), transport: &http.Transport{
		DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
	}}
}

// NewID returns an id that cannot be guessed, names this worker and is safe in a URL.
func (r *Relay) NewID() string {
	return text.EncodeToString(r.seal("id", []byte(r.instance+" "+r.address)))
}

// Forward has the worker that id names answer the request, whose body has been
// read. It reports false, having done nothing, if id names no other worker.
func (r *Relay) Forward(out http.ResponseWriter, request *http.Request, body []byte, id string) bool {
	named, err := r.forward(out, request, body, id)
	if err != nil { // The error would show the address.
		wire.WriteError(out, http.StatusNotFound, "the worker that held this stream or call gave no answer; open the stream again, or call afresh")
	}
	return named
}

// TryForward is Forward for a GET, but also reports false if that worker gives no answer.
func (r *Relay) TryForward(out http.ResponseWriter, request *http.Request, id string) bool {
	named, err := r.forward(out, request, nil, id)
	return named && err == nil
}

func (r *Relay) forward(out http.ResponseWriter, request *http.Request, body []byte, id string) (named bool, _ error) {
	instance, address, named := strings.Cut(r.openText("id", id), " ")
	if !named || instance == r.instance {
		return false, nil
	}
	answer, err := r.send(request, body, instance, address)
	if err == nil {
		defer answer.Body.Close()
		pass(out, answer)
	}
	return true, err
}

func (r *Relay) send(original *http.Request, body []byte, instance, address string) (*http.Response, error) {
	inner := original.Clone(original.Context())
	inner.Body, inner.ContentLength, inner.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	var encoded bytes.Buffer
	if err := inner.Write(&encoded); err != nil {
		return nil, err
	}
	sealed := r.seal("request "+instance, encoded.Bytes())
	outer, err := http.NewRequestWithContext(original.Context(), http.MethodPost, "http://"+address+Path, bytes.NewReader(sealed))
	if err != nil {
		return nil, err
	}
	length := text.EncodeToString(r.seal("length "+instance, []byte(strconv.Itoa(len(sealed)))))
	outer.Header.Set(proofHeader, length)
	answer, err := r.transport.RoundTrip(outer)
	if err == nil && r.openText("answer "+instance, answer.Header.Get(proofHeader)) != length {
		answer.Body.Close()
		return nil, errors.New("another process has the address")
	}
	return answer, err
}

// Receive unseals a relayed request, and has the handler answer it like any other.
func (r *Relay) Receive(out http.ResponseWriter, outer *http.Request, handler http.Handler) {
	length, _ := strconv.ParseInt(r.openText("length "+r.instance, outer.Header.Get(proofHeader)), 10, 64)
	sealed, _ := io.ReadAll(io.LimitReader(outer.Body, length)) // What is cut short does not open.
	inner, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(r.open("request "+r.instance, sealed))))
	if err != nil {
		wire.WriteError(out, http.StatusNotFound, "there is no such stream on this worker; open the stream again")
		return
	}
	out.Header().Set(proofHeader, text.EncodeToString(r.seal("answer "+r.instance, []byte(outer.Header.Get(proofHeader)))))
	handler.ServeHTTP(out, inner.WithContext(outer.Context()))
}

func (r *Relay) seal(purpose string, plain []byte) []byte {
	return r.cipher().Seal(nil, nil, plain, []byte(purpose))
}

// open returns nothing for what it cannot open.
func (r *Relay) open(purpose string, sealed []byte) []byte {
	plain, _ := r.cipher().Open(nil, nil, sealed, []byte(purpose))
	return plain
}

func (r *Relay) openText(purpose, encoded string) string {
	sealed, _ := text.DecodeString(encoded)
	if text.EncodeToString(sealed) != encoded { // The decoder forgives line breaks, spare bits and a broken end.
		return ""
	}
	return string(r.open(purpose, sealed))
}

// cipher cannot fail, since its sizes are fixed.
func (r *Relay) cipher() cipher.AEAD {
	key, _ := hkdf.Key(sha256.New, r.key(), nil, "relay", 32)
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}
