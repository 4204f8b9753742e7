package yamltree

import (
	"slices"
)

// AsBlock returns a mapping whose keys are known, or nil. It refuses any other
// key, so that a misspelt rule is never silently off.
func (v *Value) AsBlock(keys ...string) *Value {
	if !v.Expect(Mapping) {
		return nil
	}
	for _, member := range v.Items {
		if !slices.Contains(keys, member.Name) {
			member.KeyErrorf("unknown key; %s", v.faults.Suggest(member.Name, keys))
		}
	}
	return v
}

// Member returns nil if there is no such key.
func (v *Value) Member(key string) *Value {
	if !v.Is(Mapping) {
		return nil
	}
	if i := slices.IndexFunc(v.Items, func(member *Value) bool { return member.Name == key }); i >= 0 {
		return v.Items[i]
	}
	return nil
}

// Get is Member, but takes a key with no value as absent.
func (v *Value) Get(key string) *Value {
	if member := v.Member(key); !member.Is(Null) {
		return member
	}
	return nil
}

// Need is Get for a key that must be there.
func (v *Value) Need(key string) *Value {
	member := v.Get(key)
	if member == nil && v != nil {
		(&Value{Parent: v, Name: key}).Blame(v.faults, v.KeyPlace, "is required; add it")
	}
	return member
}

// Ignore warns of keys that the format allows here, but that do nothing.
func (v *Value) Ignore(reason string, keys ...string) {
	for _, key := range keys {
		if member := v.Get(key); member != nil {
			member.Warnf("has no effect %s; remove it", reason)
		}
	}
}
