package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

// maxByteLimit is past any memory, and leaves room for limits to be added up.
const maxByteLimit = 1 << 48

// CompileLimits registers the flags of every command that compiles a policy.
func CompileLimits(flags *pflag.FlagSet, o *compile.Options) {
	*o = o.WithDefaults()
	flags.Var((*byteLimit)(&o.MaxSourceBytes), "max-source-bytes", "largest policy file")
	flags.Var((*byteLimit)(&o.MaxDocumentBytes), "max-document-bytes", "largest API document, once unpacked")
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
