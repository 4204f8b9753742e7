package gateway

import (
	"regexp"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
)

// Unlike in a shell or the dotenv libraries, a `$` in a value stays as it is: secrets have them.
var (
	envLine = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_]\w*)\s*=(?:\s*'([^']*)'|\s*"((?:[^"\\]|\\.)*)"|(?:\s*([^\s'"#].*?)|(#\S*))??)(?:\s+#.*)?$`)
	escapes = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`)
)

func (c *compiler) env(name string, text []byte) {
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if parts := envLine.FindStringSubmatch(line); parts != nil {
			c.envFile[parts[1]] = parts[2] + escapes.Replace(parts[3]) + parts[4] + parts[5]
			continue
		}
		hidden := &diagnostic.File{Name: c.show(name), Text: []byte("<hidden>")}
		c.faults.Errorf(diagnostic.Place{File: hidden, Line: i + 1, Column: 1}, "this line is not NAME=value; close any quote, or start a comment with `#`")
	}
}
