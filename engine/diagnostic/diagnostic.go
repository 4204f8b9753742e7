// Package diagnostic gathers what is wrong with a policy's files, and shows each
// fault with its place and its source line.
package diagnostic

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxErrors is how many faults one report spells out.
const maxErrors = 100

type entry struct {
	place   Place
	message string
}

// List holds the faults of one compilation. The zero value is empty.
type List struct {
	errors, warnings []entry
	count            int
}

// Errorf records a fault. By convention a likely fix follows it, after a semicolon.
func (l *List) Errorf(at Place, format string, args ...any) {
	if l.count++; !l.Full() {
		l.errors = append(l.errors, entry{at, fmt.Sprintf(format, args...)})
	}
}

// Warnf records something that is allowed, but may not be what was meant.
func (l *List) Warnf(at Place, format string, args ...any) {
	l.warnings = append(l.warnings, entry{at, fmt.Sprintf(format, args...)})
}

// Count returns how many faults have been recorded.
func (l *List) Count() int { return l.count }

// Full reports whether further faults are only counted.
func (l *List) Full() bool { return l.count > maxErrors }

// Warnings returns one line for each warning, in source order.
func (l *List) Warnings() []string {
	var lines []string
	for _, e := range sorted(l.warnings) {
		lines = append(lines, e.heading())
	}
	return lines
}

// Err returns every fault in source order, or nil if there is none.
func (l *List) Err() error {
	if l.count == 0 {
		return nil
	}
	var reports []string
	for _, e := range sorted(l.errors) {
		reports = append(reports, e.heading()+e.place.Excerpt())
	}
	if l.Full() {
		reports = append(reports, fmt.Sprintf("and %d more errors", l.count-maxErrors))
	}
	return errors.New(strings.Join(reports, "\n"))
}

func (e entry) heading() string {
	lines := strings.Split(e.place.String()+": "+e.message, "\n    ")
	for i := range lines {
		lines[i] = printable(lines[i])
	}
	return strings.Join(lines, "\n    ") // A message may go on in indented lines.
}

func sorted(entries []entry) []entry {
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.place.File.Name, b.place.File.Name), cmp.Compare(a.place.Offset, b.place.Offset))
	})
	return slices.Compact(entries)
}
