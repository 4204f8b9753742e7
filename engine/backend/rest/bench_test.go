package rest_test

import (
	"net/http"
	"testing"
)

func BenchmarkGetWithPathParameter(b *testing.B) {
	response := &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}
	o := operation(b, transportFunc(func(*http.Request) *http.Response { return response }),
		baseURL("http://127.0.0.1")+`credentials{header:"Authorization" prefix:"Bearer " value{sources{literal:"a-long-token"}}}`,
		`http{method:"GET" path:"/things/{id}"}`)
	arguments := newCall(`{"id":"42"}`)
	b.ReportAllocs()
	for b.Loop() {
		c := *arguments
		exchange, err := o.Plan(&c)
		if err != nil {
			b.Fatal(err)
		}
		claim, _ := budget.Admit(b.Context())
		if _, err := exchange.Perform(b.Context(), claim); err != nil {
			b.Fatal(err)
		}
		claim.Release()
	}
}
