// Package owner names who a secret or a token belongs to.
package owner

import (
	"fmt"
	"regexp"
	"strings"
)

// ID is "deployment", an org such as "acme", or an org's user such as "acme/@ops1".
type ID string

// Deployment owns what belongs to no org.
const Deployment ID = "deployment"

var orgOrUser = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}(/@[A-Za-z0-9][A-Za-z0-9_.-]{0,63})?$`)

// Parse checks an owner's spelling.
func Parse(text string) (ID, error) {
	if !orgOrUser.MatchString(text) || strings.HasPrefix(text, string(Deployment)+"/") {
		return "", fmt.Errorf("%.80q is not an owner; write deployment, ORG or ORG/@USER, with letters, digits, '_', '.' and '-'", text)
	}
	return ID(text), nil
}

// IsUser reports whether the owner is a user of an org.
func (id ID) IsUser() bool { return strings.Contains(string(id), "/") }
