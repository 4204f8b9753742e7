// Package ir encodes, names and decodes compiled policies.
package ir

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Encode returns the policy's bytes, which are the same for equal policies.
func Encode(policy *beaverv1.Policy) ([]byte, error) {
	return proto.MarshalOptions{Deterministic: true}.Marshal(policy)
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
func RefuseUnknown(message proto.Message) error {
	return protorange.Range(message.ProtoReflect(), func(at protopath.Values) error {
		last := at.Index(-1)
		if last.Step.Kind() == protopath.UnknownAccessStep {
			return fmt.Errorf("%v has a field that this version does not know; upgrade this process", at.Path[:at.Len()-1])
		}
		number, isEnum := last.Value.Interface().(protoreflect.EnumNumber)
		if isEnum && enclosingField(at.Path).Enum().Values().ByNumber(number) == nil {
			return fmt.Errorf("%v has the value %d, which this version does not know; upgrade this process", at.Path, number)
		}
		return nil
	})
}

// enclosingField returns the field that path ends in, or is an element of.
func enclosingField(path protopath.Path) protoreflect.FieldDescriptor {
	if last := path.Index(-1); last.Kind() == protopath.FieldAccessStep {
		return last.FieldDescriptor()
	}
	return path.Index(-2).FieldDescriptor()
}

// Stem returns a policy file's name without its extensions.
func Stem(fileName string) string {
	return strings.TrimSuffix(strings.TrimSuffix(fileName, ".kdl"), ".mcp")
}
