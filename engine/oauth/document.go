package oauth

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

const maxDocumentBytes = 1 << 20

// FetchDocument decodes what an issuer or a resource publishes: its metadata, or its keys.
func FetchDocument[T any](ctx context.Context, client *http.Client, address string, into *T) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxDocumentBytes)).Decode(into)
}
