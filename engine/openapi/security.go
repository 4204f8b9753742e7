package openapi

import (
	"slices"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
)

// Login is one way to authenticate: schemes that must all be used together.
type Login []*openapi3.SecurityScheme

// Logins returns the ways to authenticate that the operations name, or else every
// scheme that the document defines. Those that cannot be read are left out.
func (d *Document) Logins(operations []*Operation) (logins []Login) {
	var seen [][]string
	add := func(names []string) {
		if len(names) == 0 || slices.ContainsFunc(seen, func(other []string) bool { return slices.Equal(other, names) }) {
			return
		}
		seen = append(seen, names)
		var login Login
		for _, name := range names {
			login = append(login, d.scheme(name))
		}
		if !slices.Contains(login, nil) {
			logins = append(logins, login)
		}
	}
	for _, o := range operations {
		requirements := o.source.get("security")
		if requirements == nil {
			requirements = d.root.get("security")
		}
		for _, requirement := range requirements.list() {
			requirement.open()
			add(requirement.names)
		}
	}
	if logins == nil {
		for name := range d.schemes().all() {
			add([]string{name})
		}
	}
	return logins
}

func (d *Document) schemes() *value {
	if d.swagger {
		return d.root.get("securityDefinitions")
	}
	return d.root.get("components", "securitySchemes")
}

func (d *Document) scheme(name string) *openapi3.SecurityScheme {
	source, err := d.follow(d.schemes().get(name))
	if err != nil || source == nil {
		return nil
	}
	if !d.swagger {
		scheme := new(openapi3.SecurityScheme)
		if source.decode(scheme) != nil {
			return nil
		}
		return scheme
	}
	var old openapi2.SecurityScheme
	if source.decode(&old) != nil {
		return nil
	}
	converted, err := openapi2conv.ToV3SecurityScheme(&old)
	if err != nil {
		return nil
	}
	return converted.Value
}
