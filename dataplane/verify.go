package dataplane

import "context"

// Verify connects to a loaded server's MCP upstreams, and fails if its policy names
// something that they lack. It returns the reason for each tool that has changed.
func (s *Server) Verify(ctx context.Context) (drifted []string, err error) {
	for _, allowlist := range s.endpoint.Proxies {
		reasons, err := allowlist.Verify(ctx)
		if err != nil {
			return nil, err
		}
		drifted = append(drifted, reasons...)
	}
	return drifted, nil
}

// Discard gives up a loaded server that will not be swapped in.
func (s *Server) Discard() { s.endpoint.Release() }
