package pipeline

import (
	"context"
	"fmt"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

// maskSecrets keeps each declared secret out of the call's result, whether or not
// this tool uses it.
func (s *Server) maskSecrets(ctx context.Context, c *call.Call) {
	for _, declared := range s.Policy.GetSecrets() {
		if value, err := s.providers.Resolve(ctx, declared.GetValue()); err == nil {
			c.Secrets.Add(value.Text)
		}
	}
}

// CheckSecrets fails if a required secret cannot be read, and names them all. It
// returns the optional ones that cannot.
func (s *Server) CheckSecrets(ctx context.Context) (unset []string, err error) {
	var missing []string
	for _, declared := range s.Policy.GetSecrets() {
		switch _, err := s.providers.Resolve(ctx, declared.GetValue()); {
		case err == nil:
		case declared.GetRequired():
			missing = append(missing, declared.GetName())
		default:
			unset = append(unset, declared.GetName())
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("these secrets are needed, and are unset or empty: %s", strings.Join(missing, ", "))
	}
	return unset, nil
}
