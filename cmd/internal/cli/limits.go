package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

const (
	// maxByteLimit is past any memory, and leaves room for limits to be added up.
	maxByteLimit = 1 << 48
	// mostNesting keeps a policy well within what protobuf will decode.
	mostNesting = 2000
)

// CompileLimits registers the flags of every command that compiles a policy.
func CompileLimits(flags *pflag.FlagSet, o *compile.Options) {
	*o = o.WithDefaults()
	flags.Var((*byteLimit)(&o.MaxSourceBytes), "max-source-bytes", "largest policy file")
	flags.Var((*byteLimit)(&o.MaxDocumentBytes), "max-document-bytes", "largest API document, once unpacked")
	NestingLimit(flags)
}

// NestingLimit registers the flag of every command that compiles a policy or answers calls.
func NestingLimit(flags *pflag.FlagSet) {
	if flags.Lookup("max-nesting") == nil {
		flags.Var((*nestingLimit)(&rawjson.MaxDepth), "max-nesting", "how deeply a policy, an API document or a call's arguments may nest")
	}
}

// byteLimit is a flag's value.
type byteLimit int64

func (l *byteLimit) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return errors.New("it takes a whole number of bytes, above zero")
	}
	*l = byteLimit(min(n, maxByteLimit))
	return nil
}

func (l *byteLimit) String() string { return strconv.FormatInt(int64(*l), 10) }
func (*byteLimit) Type() string     { return "int" }

// nestingLimit is a flag's value.
type nestingLimit int

func (l *nestingLimit) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > mostNesting {
		return fmt.Errorf("it takes a number from 1 to %d", mostNesting)
	}
	*l = nestingLimit(n)
	return nil
}

func (l *nestingLimit) String() string { return strconv.Itoa(int(*l)) }
func (*nestingLimit) Type() string     { return "int" }
