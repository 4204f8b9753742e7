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
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// ConfirmationLifetime is how long a person has to answer.
const ConfirmationLifetime = 5 * time.Minute

// confirmKey names our question among a result's input requests.
const confirmKey = "mcp-beaver/confirm"

// A state is a nonce, an expiry, a stage and the upstream's own state, then a MAC
// over those and over what is confirmed.
const (
	nonceSize  = 16
	stageAt    = nonceSize + 8
	headerSize = stageAt + 1
)

// The stages of a call that needs confirmation.
const (
	asked byte = iota
	// confirmed is the stage of a call whose upstream has asked a question of its own.
	confirmed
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

// Confirmation holds one tool's calls until a person accepts them.
type Confirmation struct {
	Notary  Notary
	Message string
	// Server, Policy and Tool say what an answer is good for.
	Server, Policy, Tool string
}

// Check returns neither a question nor an error when the call may run. It then
// leaves in the call's answer only what is for the upstream. shown are the
// arguments that the caller knows of.
func (c *Confirmation) Check(ctx context.Context, pending *call.Call, shown call.Arguments) (*call.Question, error) {
	if pending.Answer.State == "" {
		return c.ask(pending, shown)
	}
	state := decodeState(pending.Answer.State)
	macAt := len(state) - sha256.Size
	if macAt < headerSize || !hmac.Equal(state[macAt:], c.mac(state[:macAt], pending)) {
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
	case state[stageAt] == confirmed:
		pending.Answer.State = string(state[headerSize:macAt])
	case rawjson.Text(rawjson.Member(rawjson.Member(pending.Answer.Responses, confirmKey), "action")) == "accept":
		pending.Answer = call.Answer{}
	default:
		return nil, call.Failf(call.Refused, "%s was not run: the user did not confirm it", c.Tool)
	}
	return nil, nil
}

func (c *Confirmation) ask(pending *call.Call, shown call.Arguments) (*call.Question, error) {
	if !pending.Client.CanAnswer(call.MethodElicit, nil) {
		return nil, call.Failf(call.NeedsConfirmation,
			"%s was not run: it needs a person's confirmation, and this client cannot ask for one (it needs MCP elicitation)", c.Tool).
			By(call.Rule{Kind: call.ConfirmRule})
	}
	params := fmt.Appendf(nil, `{"message":%s,"requestedSchema":{"type":"object","properties":{}}}`, rawjson.String(c.prompt(shown)))
	question := call.NewQuestion(confirmKey, call.MethodElicit, params, "")
	c.seal(pending, asked, question)
	return question, nil
}

// Resumes reports whether a call says that it has already begun upstream. Only Check proves it.
func Resumes(pending *call.Call) bool {
	state := decodeState(pending.Answer.State)
	return len(state) > stageAt && state[stageAt] == confirmed
}

// decodeState takes one spelling only, where the decoder forgives line breaks and spare bits.
func decodeState(text string) []byte {
	state, _ := base64.RawURLEncoding.DecodeString(text)
	if base64.RawURLEncoding.EncodeToString(state) != text {
		return nil
	}
	return state
}

// Carry lets a confirmed call come back, once, with the answer to its upstream's question.
func (c *Confirmation) Carry(pending *call.Call, question *call.Question) {
	c.seal(pending, confirmed, question)
}

func (c *Confirmation) seal(pending *call.Call, stage byte, question *call.Question) {
	state := make([]byte, nonceSize)
	rand.Read(state)
	state = binary.BigEndian.AppendUint64(state, uint64(time.Now().Add(ConfirmationLifetime).Unix()))
	state = append(append(state, stage), question.State...)
	question.State = base64.RawURLEncoding.EncodeToString(append(state, c.mac(state, pending)...))
	// Replicas share no record of what is spent, so only the one that asks can take the answer.
	if _, local := c.Notary.(*LocalNotary); local {
		question.Held = true
	}
}

func (c *Confirmation) refuse(reason string) error {
	return call.Failf(call.Refused, "%s was not run: the confirmation is not valid, since %s. Call again without it to ask afresh", c.Tool, reason)
}

func (c *Confirmation) mac(state []byte, pending *call.Call) []byte {
	mac := hmac.New(sha256.New, c.Notary.SealKey())
	fmt.Fprintf(mac, "confirm %x %q %q %q %q %x", state, c.Server, c.Policy, c.Tool, pending.Caller, DigestOf(pending))
	return mac.Sum(nil)
}

func (c *Confirmation) prompt(arguments call.Arguments) string {
	if len(arguments) == 0 {
		return c.Message
	}
	return c.Message + "\n\n" + rawjson.Readable(arguments.AppendObject(nil))
}
