package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// report adds changes about one subject.
type report struct {
	changes *Changes
	subject string
	// lead opens each text, as in `argument "limit": `.
	lead string
}

func (r report) about(subject string) report { return report{changes: r.changes, subject: subject} }

func (r report) within(format string, args ...any) report {
	r.lead = fmt.Sprintf(format, args...) + ": "
	return r
}

func (r report) add(effect Effect, format string, args ...any) {
	*r.changes = append(*r.changes, Change{effect, r.subject, r.lead + fmt.Sprintf(format, args...)})
}

// rest says that every differing field widens, except those that the caller has
// judged. Each rule ends with it, so a field that joins the IR is never overlooked.
// It shows no value, since any might be a secret.
func (r report) rest(old, now proto.Message, judged ...protoreflect.Name) {
	for _, name := range differing(old, now, judged...) {
		r.add(Widens, "its %s changed, and what that allows cannot be told", spoken(name))
	}
}

// wording reports fields that are only words for a model or a person to read, and returns their names.
func (r report) wording(old, now proto.Message, fields ...protoreflect.Name) []protoreflect.Name {
	a, b := old.ProtoReflect(), now.ProtoReflect()
	for _, name := range fields {
		if differs(a, b, a.Descriptor().Fields().ByName(name)) {
			r.add(Neutral, "its %s changed", spoken(name))
		}
	}
	return fields
}

func differs(a, b protoreflect.Message, field protoreflect.FieldDescriptor) bool {
	return a.Has(field) != b.Has(field) || a.Has(field) && !a.Get(field).Equal(b.Get(field))
}

func differing(old, now proto.Message, ignored ...protoreflect.Name) (names []protoreflect.Name) {
	if old == now { // Most often both are absent.
		return nil
	}
	a, b := old.ProtoReflect(), now.ProtoReflect()
	fields := a.Descriptor().Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); !slices.Contains(ignored, field.Name()) && differs(a, b, field) {
			names = append(names, field.Name())
		}
	}
	if !bytes.Equal(a.GetUnknown(), b.GetUnknown()) {
		names = append(names, "fields_from_a_newer_version")
	}
	return names
}

func spoken(name protoreflect.Name) string { return strings.ReplaceAll(string(name), "_", " ") }

// guard judges something that only ever refuses calls, by whether it is there.
func (r report) guard(had, has bool, what string) {
	switch {
	case has && !had:
		r.add(Narrows, "now %s", what)
	case had && !has:
		r.add(Widens, "no longer %s", what)
	}
}

// ceiling judges an upper bound, for which zero is none.
func (r report) ceiling(what string, old, now uint32) {
	text := func(n uint32) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprint(n)
	}
	r.bound(what, text(old), text(now), cmp.Compare(now, old))
}

// bound judges a limit, for which "" is none. With both set, loosened is above
// zero if the new one allows more.
func (r report) bound(what, old, now string, loosened int) {
	switch {
	case old == now:
	case old == "":
		r.add(Narrows, "%s is now %s (there was none)", what, now)
	case now == "":
		r.add(Widens, "%s of %s is gone", what, old)
	case loosened > 0:
		r.add(Widens, "%s goes from %s to %s", what, old, now)
	case loosened < 0:
		r.add(Narrows, "%s goes from %s to %s", what, old, now)
	}
}

// allowed judges a list in which each member allows something more.
func (r report) allowed(what string, old, now []string) {
	if added := without(now, old); len(added) > 0 {
		r.add(Widens, "%s now include %s", what, strings.Join(added, ", "))
	}
	if removed := without(old, now); len(removed) > 0 {
		r.add(Narrows, "%s no longer include %s", what, strings.Join(removed, ", "))
	}
}

// choices judges a list like allowed, but one that sets no bounds when it is empty.
func (r report) choices(what string, old, now []string) {
	switch {
	case len(old) == 0 && len(now) > 0:
		r.add(Narrows, "%s are now only %s", what, strings.Join(now, ", "))
	case len(now) == 0 && len(old) > 0:
		r.add(Widens, "%s are no longer only %s", what, strings.Join(old, ", "))
	default:
		r.allowed(what, old, now)
	}
}

func without(all, some []string) []string {
	drop := make(map[string]bool, len(some))
	for _, s := range some {
		drop[s] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return drop[s] })
}

// versions are one thing in each policy. Either is nil where that policy lacks it.
type versions[T any] struct{ old, now *T }

// match pairs the members of two lists by key. Members that share a key pair in order.
func match[T any](old, now []*T, key func(*T) string) iter.Seq2[string, versions[T]] {
	return func(yield func(string, versions[T]) bool) {
		unpaired := map[string][]*T{}
		for _, member := range now {
			unpaired[key(member)] = append(unpaired[key(member)], member)
		}
		take := func(key string) (member *T) {
			if queue := unpaired[key]; len(queue) > 0 {
				member, unpaired[key] = queue[0], queue[1:]
			}
			return member
		}
		for _, member := range old {
			if !yield(key(member), versions[T]{member, take(key(member))}) {
				return
			}
		}
		for _, member := range now {
			if added := take(key(member)); added != nil && !yield(key(member), versions[T]{nil, added}) {
				return
			}
		}
	}
}
