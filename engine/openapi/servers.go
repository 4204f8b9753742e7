package openapi

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// Servers returns the document's absolute server URLs.
func (d *Document) Servers() []string {
	if !d.swagger {
		return slices.DeleteFunc(serverURLs(d.root.get("servers")), func(server string) bool {
			return !strings.HasPrefix(server, "https://") && !strings.HasPrefix(server, "http://")
		})
	}
	host, schemes := d.root.get("host").text(), d.root.get("schemes").texts()
	switch {
	case host == "":
		return nil
	case slices.Contains(schemes, "http") && !slices.Contains(schemes, "https"):
		return []string{strings.TrimRight("http://"+host+d.BasePath(), "/")}
	}
	return []string{strings.TrimRight("https://"+host+d.BasePath(), "/")}
}

// BasePath returns the path under which the API lives on a host that is not named.
func (d *Document) BasePath() string {
	path := d.root.get("basePath").text()
	if servers := serverURLs(d.root.get("servers")); len(servers) > 0 {
		path = servers[0]
	}
	if !strings.HasPrefix(path, "/") {
		return ""
	}
	return path
}

// OwnServers returns where the operation is served, if that is not where the rest are.
// A relative URL is taken to be on the document's first server, if it has one.
func (o *Operation) OwnServers() []string {
	own, shared := serverURLs(cmp.Or(o.source.get("servers"), o.parent.get("servers"))), o.document.Servers()
	if len(shared) == 0 {
		shared = []string{strings.TrimRight(o.document.BasePath(), "/")}
	}
	for i, server := range own {
		if base, err := url.Parse(shared[0]); err == nil && base.IsAbs() && (server == "" || server[0] == '/') {
			if resolved, err := base.Parse(server + "/"); err == nil {
				own[i] = strings.TrimRight(resolved.String(), "/")
			}
		}
	}
	if slices.Contains(own, shared[0]) {
		return nil
	}
	return own
}

// serverURLs fills in the variables' defaults. A URL with a stray brace keeps it, and is refused as a base URL.
func serverURLs(servers *value) (urls []string) {
	for _, entry := range servers.list() {
		if entry.get("url").text() == "" {
			continue
		}
		filled := placeholder.ReplaceAllStringFunc(entry.get("url").text(), func(written string) string {
			if fallback := entry.get("variables", strings.Trim(written, "{}"), "default"); fallback != nil {
				return fallback.text()
			}
			return written
		})
		urls = append(urls, strings.TrimRight(filled, "/"))
	}
	return urls
}
