package schema

import beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"

// MaxDeclaredSize caps DeclaredSize, since documents often give 2^31-1 to mean no limit.
const MaxDeclaredSize = 128 << 20

// DeclaredSize returns how many bytes of a call the uploads that a tool's input
// declares may take: its base64 strings that have a greatest length. A request
// limit that grows by this much lets the largest of them through.
func DeclaredSize(input *beaverv1.Schema) int64 {
	if input == nil {
		return 0
	}
	var size int64
	if input.GetBase64() {
		size = int64(input.GetMaxLength())
	}
	size += DeclaredSize(input.GetItems()) * int64(max(input.GetMaxItems(), 1))
	for _, p := range input.GetProperties() {
		size += DeclaredSize(p.GetSchema())
	}
	for _, form := range forms(input) {
		size = max(size, DeclaredSize(form))
	}
	return min(size, MaxDeclaredSize)
}
