package relay

import (
	"io"
	"maps"
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
)

// pass hands a peer's answer on as it arrives. It may be a whole tool result, or a
// stream with progress ahead of one, and the peer has bounded its size and time.
func pass(out http.ResponseWriter, answer *http.Response) {
	for _, ownHeader := range []string{proofHeader, "Connection"} {
		answer.Header.Del(ownHeader)
	}
	maps.Copy(out.Header(), answer.Header)
	out.WriteHeader(answer.StatusCode)
	if _, err := io.Copy(flushing{out}, answer.Body); err != nil {
		panic(http.ErrAbortHandler) // Returning would make what was cut short look whole.
	}
}

type flushing struct{ out http.ResponseWriter }

func (f flushing) Write(part []byte) (int, error) {
	wire.LimitWriting(f.out)
	if _, err := f.out.Write(part); err != nil {
		return 0, err
	}
	return len(part), http.NewResponseController(f.out).Flush()
}
