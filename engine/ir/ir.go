// Package ir encodes, names and decodes compiled policies.
package ir

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Encode returns the bytes of a policy, or of a part of one. Equal ones have the same.
func Encode(message proto.Message) ([]byte, error) {
	return proto.MarshalOptions{Deterministic: true}.Marshal(message)
}

// Hash names an encoded policy.
func Hash(encoded []byte) string {
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

// Decode reverses Encode. It refuses a policy that this build does not fully
// understand, because a rule that is ignored makes the policy wider.
func Decode(encoded []byte) (*beaverv1.Policy, error) {
	policy := new(beaverv1.Policy)
	if err := proto.Unmarshal(encoded, policy); err != nil {
		return nil, fmt.Errorf("decode policy: %w", err)
	}
	if err := RefuseUnknown(policy); err != nil {
		return nil, err
	}
	return policy, nil
}

// RefuseUnknown fails if the message holds, at any depth, a field or an enum
// value from a newer build.
func RefuseUnknown(message proto.Message) (err error) {
	Walk(message, func(message proto.Message) bool {
		m := message.ProtoReflect()
		if len(m.GetUnknown()) > 0 {
			err = fmt.Errorf("%s has a field that this version does not know; upgrade this process", m.Descriptor().FullName())
		}
		for fields, i := m.Descriptor().Fields(), 0; i < fields.Len(); i++ {
			if field := fields.Get(i); field.Enum() != nil && !knows(field, m.Get(field)) {
				err = fmt.Errorf("%s has the value %v, which this version does not know; upgrade this process", field.FullName(), m.Get(field))
			}
		}
		return err == nil
	})
	return err
}

func knows(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
	list, isList := value.Interface().(protoreflect.List)
	if !isList {
		return field.Enum().Values().ByNumber(value.Enum()) != nil
	}
	for i := range list.Len() {
		if !knows(field, list.Get(i)) {
			return false
		}
	}
	return true
}

// Stem returns a policy file's name without its extensions.
func Stem(fileName string) string {
	return strings.TrimSuffix(strings.TrimSuffix(fileName, ".kdl"), ".mcp")
}
