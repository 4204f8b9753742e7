package manual

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// command is what --help says about a command.
type command struct {
	path     []string
	examples string
	// flags has each spelling, with its dashes, and its description.
	flags    map[string]string
	children map[string]*command
}

func (c *command) String() string { return strings.Join(c.path, " ") }

var (
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)(?: \S+)? {2,}(.*)$`)
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) +[A-Z][a-z]*,? `)
)

func readHelp(bin string, path ...string) (*command, error) {
	printed, err := exec.Command(filepath.Join(bin, path[0]), append(slices.Clone(path[1:]), "--help")...).Output()
	if err != nil {
		return nil, fmt.Errorf("%s --help: %w", path, err)
	}
	_, help, _ := strings.Cut(string(printed), "Usage:")
	c := &command{path: path, flags: map[string]string{}, children: map[string]*command{}}
	_, c.examples, _ = strings.Cut(help, "Examples:")
	c.examples, _, _ = strings.Cut(c.examples, "\n\n")
	for _, flag := range helpFlag.FindAllStringSubmatch(help, -1) {
		c.flags[flag[2]] = flag[3]
		if flag[1] != "" {
			c.flags[flag[1]] = flag[3]
		}
	}
	for _, listed := range helpCommand.FindAllStringSubmatch(help, -1) {
		if name := listed[1]; name == "help" || name == "completion" { // These are cobra's.
			c.children[name] = &command{path: []string{path[0], name}}
		} else if c.children[name], err = readHelp(bin, append(slices.Clone(path), name)...); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// all lists the command and those below it.
func (c *command) all() []*command {
	all := []*command{c}
	for _, child := range c.children {
		all = append(all, child.all()...)
	}
	return all
}

// find returns the command that the words lead to, and those that are left.
func (c *command) find(words []string) (*command, []string) {
	if len(words) > 0 && c.children[words[0]] != nil {
		return c.children[words[0]].find(words[1:])
	}
	return c, words
}

var (
	quoted     = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	invocation = regexp.MustCompile("(?:^|[\\s(`]|cmd/)((?:mcp-beaver|beaverctl|beaver-bench) [^|#&;)`\n]*)")
	plainWord  = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	flagWord   = regexp.MustCompile(`^--?[a-z][\w-]*|^-[A-Z]$`)
)

// invocations returns the words of each use of our programs in the text.
func invocations(text string) (all [][]string) {
	for _, found := range invocation.FindAllStringSubmatch(quoted.ReplaceAllString(strings.ReplaceAll(text, "\\\n", ""), "QUOTED"), -1) {
		all = append(all, strings.Fields(found[1]))
	}
	return all
}

// unknown describes each command and flag that the text uses and our programs lack.
func (c *command) unknown(text string) (faults []string) {
	for _, words := range invocations(text) {
		used, rest := c.find(words)
		if len(used.children) > 0 && len(rest) > 0 && plainWord.MatchString(rest[0]) {
			faults = append(faults, fmt.Sprintf("%s has no command %s", used, rest[0]))
			continue
		}
		for _, word := range rest {
			if flag := flagWord.FindString(word); flag != "" && used.flags[flag] == "" {
				faults = append(faults, fmt.Sprintf("%s has no flag %s", used, flag))
			}
		}
	}
	return faults
}
