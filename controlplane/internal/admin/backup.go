package admin

import (
	"bufio"
	"slices"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const chunkBytes = 256 << 10

// Backup implements the admin API. It changes nothing, but is audited, as far as
// a full disk allows: that is a time when a backup is wanted.
func (s *Service) Backup(_ *beaverv1.BackupRequest, stream beaverv1.AdminService_BackupServer) error {
	if _, _, err := s.Commit(&beaverv1.StoreCommand{Audit: audit(stream.Context(), "backup", "", "")}, nil); err != nil {
		s.Log.Error("a backup could not be audited", "error", err)
	}
	out := bufio.NewWriterSize(chunks{stream}, chunkBytes)
	if err := s.Store.Backup(out); err != nil {
		return err
	}
	return out.Flush()
}

type chunks struct {
	stream beaverv1.AdminService_BackupServer
}

func (c chunks) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err := c.stream.Send(&beaverv1.BackupResponse{Chunk: chunk}); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
