package secret

import (
	"encoding/base64"
	"strings"
)

// tokenLength is the length from which a part of a credential is taken for a secret of its own.
const tokenLength = 16

// AddCredential is Add for a value that is sent after a prefix. An upstream takes it
// apart, and may then echo only the token, the cookie's value or the password.
func (s *Set) AddCredential(prefix, value string) {
	s.Add(value)
	if scheme, token, found := strings.Cut(value, " "); found && (len(token) >= tokenLength || isScheme(scheme, "Bearer") || isScheme(scheme, "Basic")) {
		prefix, value = scheme, strings.TrimSpace(token)
		s.Add(value)
	}
	if isScheme(prefix, "Basic") {
		s.addBasic(value)
		return
	}
	for cookie := range strings.SplitSeq(value, ";") {
		if _, token, _ := strings.Cut(cookie, "="); len(token) >= tokenLength {
			s.Add(token)
		}
	}
}

func isScheme(text, scheme string) bool { return strings.EqualFold(strings.TrimSpace(text), scheme) }

func (s *Set) addBasic(encoded string) {
	if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
		user, password, _ := strings.Cut(string(decoded), ":")
		if IsFiller(password) {
			password = user
		}
		s.Add(password)
	}
}

// IsFiller reports whether a password only fills its place, as it does where the key is sent as the user.
func IsFiller(password string) bool { return len(password) <= 1 }
