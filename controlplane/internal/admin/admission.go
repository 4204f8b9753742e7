package admin

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// scopeToken is as RFC 6749 defines it, which also makes it safe in a quoted header value.
var scopeToken = regexp.MustCompile(`^[!#-\[\]-~]{1,255}$`)

func checkAdmission(admission *beaverv1.Admission) error {
	signIn := admission.GetSignIn()
	if signIn == nil {
		return nil
	}
	if admission.GetPublic() {
		return invalid("a public server asks nobody to sign in; choose one or the other")
	}
	if err := token.CheckIssuerURL(signIn.GetIssuer()); err != nil {
		return invalid("the issuer %v", err)
	}
	for _, scope := range signIn.GetScopes() {
		if !scopeToken.MatchString(scope) {
			return invalid("%.80q is not one scope", scope)
		}
	}
	if signIn.GetAudience() != "" {
		return checkLabel("the audience", signIn.GetAudience())
	}
	return nil
}

func describeAdmission(admission *beaverv1.Admission) string {
	text := "open to caller tokens"
	if admission.GetPublic() {
		return "open to anyone"
	}
	if admission.GetPublicLocally() {
		text += ", and to anyone on the loopback of `up`"
	}
	if signIn := admission.GetSignIn(); signIn != nil {
		text += ", and to users of " + signIn.GetIssuer()
		if len(signIn.GetScopes()) > 0 {
			text += fmt.Sprintf(" with scope %q", strings.Join(signIn.GetScopes(), " "))
		}
		if signIn.GetAudience() != "" {
			text += fmt.Sprintf(" (audience %q)", signIn.GetAudience())
		}
	}
	return text
}

// admitsMore reports whether someone may call under after who could not under before.
func admitsMore(before, after *beaverv1.Admission) bool {
	was, is := before.GetSignIn(), after.GetSignIn()
	switch {
	case before.GetPublic():
		return false
	case after.GetPublic(), after.GetPublicLocally() && !before.GetPublicLocally():
		return true
	case is == nil:
		return false
	}
	return is.GetIssuer() != was.GetIssuer() ||
		is.GetAudience() != "" && is.GetAudience() != was.GetAudience() ||
		slices.ContainsFunc(was.GetScopes(), func(scope string) bool { return !slices.Contains(is.GetScopes(), scope) })
}
