package controlplane

import (
	"log/slog"
	"testing"
	"time"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func TestATokenIsDeletedAWeekAfterItExpires(t *testing.T) {
	plane, err := Open(Config{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = plane.Close() }()
	const day = 24 * time.Hour
	for _, request := range []*beaverv1.CreateTokenRequest{
		{Name: "a minute", Subject: "user:admin", ExpiresIn: new(uint32(60))}, {Name: "thirty days", Subject: "user:admin"},
	} {
		if _, err := plane.admin.CreateToken(t.Context(), request); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		after time.Duration
		left  int
	}{{6 * day, 2}, {8 * day, 1}, {36 * day, 1}, {38 * day, 0}} {
		plane.admin.ExpireTokens(time.Now().Add(step.after))
		if tokens, err := plane.admin.Store.Tokens(); err != nil || len(tokens) != step.left {
			t.Errorf("after %v there are %v, %v", step.after, tokens, err)
		}
	}
}
