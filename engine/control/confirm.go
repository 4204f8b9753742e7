package control

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

// ConfirmationLifetime is how long a person has to answer.
const ConfirmationLifetime = 5 * time.Minute

// A state is a nonce, an expiry, and a MAC over both and over what is confirmed.
const (
	nonceSize  = 16
	headerSize = nonceSize + 8
)

// ErrSpent means that a confirmation has been used before.
var ErrSpent = errors.New("it has already been used")

// Notary is what a deployment's workers share, so that a confirmation begun on
// one can end on another, once.
type Notary interface {
	// SealKey returns the key that signs confirmations.
	SealKey() []byte
	// Spend records the nonce until it expires, or fails with ErrSpent.
	Spend(ctx context.Context, nonce []byte, expires time.Time) error
}

// Answer is what a caller brings to a call that needs confirmation.
type Answer struct {
	// CanAsk is set when the client can put a question to a person.
	CanAsk bool
	// State is the one that came with the question. Without it, Accepted means nothing.
	State    string
	Accepted bool
}

// Confirmation holds one tool's calls until a person accepts them.
type Confirmation struct {
	Notary  Notary
	Message string
	// Server, Policy and Tool say what an answer is good for.
	Server, Policy, Tool string
}

// Check returns neither a question nor an error when the call may run. shown are
// the arguments that the caller knows of.
func (c *Confirmation) Check(ctx context.Context, caller string, digest Digest, shown call.Arguments, answer Answer) (*call.Question, error) {
	if answer.State == "" {
		if !answer.CanAsk {
			return nil, call.Failf(call.NeedsConfirmation,
				"%s was not run: it needs a person's confirmation, and this client cannot ask for one (it needs MCP elicitation)", c.Tool)
		}
		header := make([]byte, nonceSize)
		rand.Read(header)
		header = binary.BigEndian.AppendUint64(header, uint64(time.Now().Add(ConfirmationLifetime).Unix()))
		state := append(header, c.mac(header, caller, digest)...)
		return &call.Question{Message: c.prompt(shown), State: base64.RawURLEncoding.EncodeToString(state)}, nil
	}

	state, err := base64.RawURLEncoding.DecodeString(answer.State)
	if err != nil || len(state) < headerSize || !hmac.Equal(state[headerSize:], c.mac(state[:headerSize], caller, digest)) {
		return nil, c.refuse("it was not given for this caller, tool, arguments and policy")
	}
	expires := time.Unix(int64(binary.BigEndian.Uint64(state[nonceSize:])), 0)
	if !time.Now().Before(expires) {
		return nil, c.refuse("it has expired")
	}
	// A refusal is spent too, or the same state could come back as an acceptance.
	switch err := c.Notary.Spend(ctx, state[:nonceSize], expires); {
	case errors.Is(err, ErrSpent):
		return nil, c.refuse(ErrSpent.Error())
	case err != nil:
		return nil, call.Failf(call.Unavailable, "%s was not run: the confirmation cannot be recorded: %v", c.Tool, err)
	case !answer.Accepted:
		return nil, call.Failf(call.Refused, "%s was not run: the user did not confirm it", c.Tool)
	}
	return nil, nil
}

func (c *Confirmation) refuse(reason string) error {
	return call.Failf(call.Refused, "%s was not run: the confirmation is not valid, since %s. Call again without it to ask afresh", c.Tool, reason)
}

func (c *Confirmation) mac(header []byte, caller string, digest Digest) []byte {
	mac := hmac.New(sha256.New, c.Notary.SealKey())
	fmt.Fprintf(mac, "confirm %x %q %q %q %q %x", header, c.Server, c.Policy, c.Tool, caller, digest)
	return mac.Sum(nil)
}

// prompt shows every argument, with invisible characters spelled out so that the
// person reads what will be sent.
func (c *Confirmation) prompt(arguments call.Arguments) string {
	var text strings.Builder
	text.WriteString(c.Message)
	if len(arguments) == 0 {
		return text.String()
	}
	indented := jsontext.Value(arguments.AppendObject(nil))
	_ = indented.Format(jsontext.WithIndent("  ")) // It has been validated.
	text.WriteString("\n\n")
	for _, r := range string(indented) {
		if r == '\n' || strconv.IsPrint(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}
