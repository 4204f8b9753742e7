package openapi_test

import "testing"

func TestAnOperationsOwnServerMayBeRelative(t *testing.T) {
	const shared = v30 + "servers: [{url: 'https://example.com/v1'}]\n"
	for _, elsewhere := range []string{"/v2", "/", "/{version}', variables: {version: {default: v2}}, description: '"} {
		wantError(t, shared+oneOperation("get", "/x", "servers: [{url: '"+elsewhere+"'}]"), "auth none\n"+grantIt, "https://example.com")
	}
	mustBuild(t, shared+oneOperation("get", "/x", "servers: [{url: /v1/}]"), "auth none\n"+grantIt)
	for own, warnings := range map[string]int{"/v1": 0, "/v2": 1} {
		document := v30 + "servers: [{url: /v1}]\n" + oneOperation("get", "/x", "servers: [{url: "+own+"}]")
		if got := mustBuild(t, document, offline+grantIt).Warnings; len(got) != warnings {
			t.Errorf("%s gave the warnings %q", own, got)
		}
	}
}
