package schema

import (
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func restrictKeys(rules []*beaverv1.KeyRestriction, arguments call.Arguments) error {
	for _, rule := range rules {
		for _, argument := range arguments {
			if err := restrictKey(rule, argument.JSON, &place{key: argument.Name, index: -1}); err != nil {
				return err
			}
		}
	}
	return nil
}

// restrictKey ignores case because some upstreams' JSON readers do.
func restrictKey(rule *beaverv1.KeyRestriction, value []byte, at *place) error {
	switch rawjson.Kind(value) {
	case '[':
		element := place{parent: at}
		for value := range rawjson.Elements(value) {
			if err := restrictKey(rule, value, &element); err != nil {
				return err
			}
			element.index++
		}
	case '{':
		for name, value := range rawjson.Members(value) {
			member, check := place{at, string(name), -1}, restrictKey
			if strings.EqualFold(member.key, rule.GetKey()) {
				check = restrictValue
			}
			if err := check(rule, value, &member); err != nil {
				return err
			}
		}
	}
	return nil
}

func restrictValue(rule *beaverv1.KeyRestriction, value []byte, at *place) error {
	name := at.String()
	restriction := &beaverv1.Restriction{Argument: &beaverv1.ArgumentPath{Keys: []string{name}}, Globs: rule.GetGlobs()}
	return control.Restrictions{restriction}.Check(call.Arguments{{Name: name, JSON: value}})
}
