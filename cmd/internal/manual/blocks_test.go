package manual

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

// needs are the only reasons for which a block does not run.
var needs = map[string]string{
	"docker":     "a container engine",
	"kubernetes": "Helm and a cluster, which make e2e has",
	"systemd":    "a host to install on",
	"hosts":      "an address beyond loopback",
	"internet":   "somebody else's service",
	"prometheus": "a Prometheus server",
	"grpcurl":    "that program",
	"make":       "the checkout, and minutes of building or testing",
}

// frames are the files in which fragments are compiled.
var frames = map[string]struct{ file, text string }{
	"wrap":   {"frame.mcp.kdl", `wrap shop { base-url "shop.example.com"; auth none; can get shop { path "/" }` + "\n%s}"},
	"auth":   {"frame.mcp.kdl", `wrap shop { base-url "shop.example.com"; can get shop { path "/" }` + "\n%s}"},
	"can":    {"frame.mcp.kdl", `wrap shop { base-url "shop.example.com"; auth none; can create order { path "/orders"` + "\n%s}}"},
	"beside": {"frame.mcp.kdl", `%swrap shop { base-url "shop.example.com"; auth none; can list order { path "/orders" } }`},
	"config": {"frame-config/config.yaml", "%s"},
	"policy": {"frame-policy/policies/frame.yaml", "%s"},
}

func (s *session) follow(b block) error {
	switch file, frame := b.options["file"], frames[b.options["in"]]; {
	case needs[b.options["needs"]] != "":
		return nil
	case file != "":
		return s.compile(file, b.text)
	case frame.file != "":
		return s.compile(frame.file, fmt.Sprintf(frame.text, b.text))
	case len(b.options) > 0:
		return fmt.Errorf("%v is no known frame or need", b.options)
	case b.language == "sh", b.language == "console":
		for _, step := range b.steps() {
			if err := s.take(step, b.language == "console"); err != nil {
				return fmt.Errorf("`%s` %w", step.text, err)
			}
		}
		return nil
	case b.language == "json":
		return json.Unmarshal([]byte(b.text), new(any))
	case b.language == "text", b.language == "" && strings.Contains(b.text, "─"):
		return nil
	}
	return errors.New("nothing checks this block; give it file=, in= or needs=")
}

// compile saves a file, and checks it or the config directory that it is in.
func (s *session) compile(name, text string) error {
	file := filepath.Join(s.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(s.localise(text)), 0o600)); err != nil {
		return err
	}
	top, _, _ := strings.Cut(name, "/")
	check := "mcp-beaver lint --strict " + top
	switch {
	case name == "values.yaml":
		return checkValues(filepath.Join(s.root, "deploy/chart/values.schema.json"), text)
	case filepath.Ext(name) == ".go":
		check = `go list -export "$PWD/` + name + `"` // This compiles, and does not link.
	}
	return s.take(step{excerpt: excerpt{text: check}}, false)
}

func checkValues(schemaFile, text string) error {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		return err
	}
	var values any
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		return err
	}
	return schema.Validate(values)
}
