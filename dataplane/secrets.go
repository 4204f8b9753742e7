package dataplane

import "context"

// CheckSecrets fails if a secret that a loaded server needs cannot be read. It
// returns the names of the optional ones that cannot.
func (s *Server) CheckSecrets(ctx context.Context) (unset []string, err error) {
	return s.endpoint.CheckSecrets(ctx)
}
