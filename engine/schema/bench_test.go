package schema_test

import "testing"

func BenchmarkOnePathArgument(b *testing.B) {
	validator := compile(b, `type:TYPE_OBJECT properties{name:"id" required:true schema{type:TYPE_STRING}}`)
	input := []byte(`{"id":"42"}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := validator.Arguments(input); err != nil {
			b.Fatal(err)
		}
	}
}
