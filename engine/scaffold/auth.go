package scaffold

import (
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
)

// placement is how a scheme sends its credential, the safest first.
type placement int

const (
	bearer placement = iota
	authorizationHeader
	otherHeader
	basic
	cookie
	query
	unusable
)

func placementOf(login openapi.Login) placement {
	if !slices.ContainsFunc(login, func(s *openapi3.SecurityScheme) bool { return s.Type != "apiKey" || s.In != "query" || s.Name == "" }) {
		return query
	}
	switch s := login[0]; {
	case len(login) > 1:
	case s.Type == "oauth2" || s.Type == "openIdConnect" || s.Type == "http" && strings.EqualFold(s.Scheme, "bearer"):
		return bearer
	case s.Type == "http" && strings.EqualFold(s.Scheme, "basic"):
		return basic
	case s.Type != "apiKey" || s.Name == "":
	case s.In == "header" && strings.EqualFold(s.Name, "Authorization"):
		return authorizationHeader
	case s.In == "header":
		return otherHeader
	case s.In == "cookie":
		return cookie
	}
	return unusable
}

func (d *draft) auth(chosen []*openapi.Operation) {
	logins := d.document.Logins(chosen)
	if len(logins) == 0 {
		d.noAuth("The document asks for no credential. To send one:")
		return
	}
	login := slices.MinFunc(logins, func(a, b openapi.Login) int { return int(placementOf(a) - placementOf(b)) })
	scheme := login[0]
	if scheme.Description != "" {
		d.comment(1, scheme.Description)
	}
	switch placementOf(login) {
	case bearer:
		d.line(1, "auth bearer { %s }", d.fromEnvironment("TOKEN"))
	case authorizationHeader:
		d.inHeader("Authorization", prefixIn(scheme.Description), "TOKEN")
	case otherHeader:
		d.inHeader(scheme.Name, "", "KEY")
	case basic:
		d.comment(1, "The variable holds USER:PASSWORD in base64.")
		d.inHeader("Authorization", "Basic ", "BASIC")
	case cookie:
		d.inHeader("Cookie", scheme.Name+"=", "COOKIE")
	case query:
		d.line(1, "auth query-param {")
		for _, s := range login {
			d.line(2, "param %s { %s }", quote(s.Name), d.fromEnvironment(variableName(s.Name)))
		}
		d.line(1, "}")
	case unusable:
		d.noAuth("None of the document's ways to log in can be stated as one `auth`. If the API also takes a token:")
	}
}

func (d *draft) noAuth(reason string) {
	d.comment(1, reason)
	d.comment(1, "auth bearer { value env "+quote(d.prefix+"_TOKEN")+" }")
	d.line(1, "auth none")
}

func (d *draft) inHeader(header, prefix, variable string) {
	if prefix != "" {
		prefix = "prefix " + quote(prefix) + "; "
	}
	d.line(1, "auth header-token { header %s; %s%s }", quote(header), prefix, d.fromEnvironment(variable))
}

// prefixIn finds the word that goes before a key in an Authorization header.
// The format has no field for it, so documents say it in prose.
func prefixIn(description string) string {
	switch {
	case strings.Contains(strings.ToLower(description), "bearer"):
		return "Bearer "
	case strings.Contains(description, `"token`):
		return "token "
	case strings.Contains(description, `"Token`):
		return "Token "
	}
	return ""
}
