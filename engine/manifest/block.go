package manifest

import (
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
)

// block is a mapping with known keys. The zero value stands for one that is absent or faulty.
type block struct{ *value }

// mapping refuses any other key, so that a misspelt rule is never silently off.
func (v *value) mapping(keys ...string) block {
	if !v.expect(mapping) {
		return block{}
	}
	for _, member := range v.items {
		if faults := &v.doc.faults; !slices.Contains(keys, member.name) {
			fix := ""
			if !faults.Full() {
				fix = diagnostic.Suggest(member.name, keys)
			}
			member.blame(faults, member.keyPlace, "unknown key; %s", fix)
		}
	}
	return block{v}
}

func (b block) member(key string) *value {
	if b.value == nil {
		return nil
	}
	if i := slices.IndexFunc(b.items, func(member *value) bool { return member.name == key }); i >= 0 {
		return b.items[i]
	}
	return nil
}

// get takes a key with no value as absent.
func (b block) get(key string) *value {
	if member := b.member(key); !member.is(null) {
		return member
	}
	return nil
}

func (b block) need(key string) *value {
	member := b.get(key)
	if member == nil && b.value != nil {
		(&value{parent: b.value, name: key}).blame(&b.doc.faults, b.keyPlace, "is required; add it")
	}
	return member
}

// ignore warns of keys that the format allows here, but that do nothing.
func (b block) ignore(reason string, keys ...string) {
	for _, key := range keys {
		if member := b.get(key); member != nil {
			member.warnf("has no effect %s; remove it", reason)
		}
	}
}
