package main

import (
	"fmt"
	"strings"
)

var grantForms = []struct{ verb, block string }{
	{"list", `path "/orgs/{org}/%[1]s"; describe %[2]q; query { field "state" type="string" { enum "open" "closed" }; field "page" type="integer" minimum=1 }`},
	{"get", `path "/orgs/{org}/%[1]s/{id}"; describe %[2]q`},
	{"create", `path "/orgs/{org}/%[1]s"; describe %[2]q; body { field "title" type="string" required=#true; field "body" type="string" describe="Markdown." }`},
	{"delete", `path "/orgs/{org}/%[1]s/{id}"; describe %[2]q`},
}

// guardfileOf differs for each server and revision, so that nothing can be shared.
func guardfileOf(tools, server, revision int) string {
	var text strings.Builder
	fmt.Fprintf(&text, `wrap s%d { base-url "https://api%[1]d.example.com"; auth bearer { value env "TOKEN" }; restrict org matches "acme-*"`+"\n", server)
	for tool := range tools {
		form, noun := grantForms[tool%len(grantForms)], nounOf(server, tool)
		description := fmt.Sprintf("Work on an organisation's %s records, as of revision %d.", noun, revision)
		fmt.Fprintf(&text, "can %s %s { %s }\n", form.verb, noun, fmt.Sprintf(form.block, noun, description))
	}
	return text.String() + "}"
}

func nounOf(server, tool int) string { return fmt.Sprintf("thing%dx%d", server, tool/len(grantForms)) }

// toolNames are those that the first server's guardfile grants.
func toolNames(tools int) []string {
	names := make([]string, tools)
	for tool := range names {
		names[tool] = grantForms[tool%len(grantForms)].verb + "_" + nounOf(0, tool)
	}
	return names
}
