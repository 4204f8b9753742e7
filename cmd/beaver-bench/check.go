package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
)

// A check decodes a reply, and fails unless it carries the whole of the upstream's payload.
type check func(reply, payload []byte) error

// textResult wants the payload as the text of a tool result.
func textResult(reply, payload []byte) error {
	text, _, err := decodeToolResult(reply)
	if err != nil {
		return err
	}
	return sameJSON(text, payload)
}

// structuredResult wants the payload as both text and structured content.
func structuredResult(reply, payload []byte) error {
	content, err := decodeBothContents(reply)
	if err != nil {
		return err
	}
	return sameJSON(content, payload)
}

// coveredResult wants Beaver's envelope as both text and structured content.
func coveredResult(reply, payload []byte) error {
	content, err := decodeBothContents(reply)
	if err != nil {
		return err
	}
	var envelope struct {
		Coverage struct {
			Bytes int            `json:"bytes"`
			Items map[string]int `json:"items"`
		} `json:"coverage"`
		Result json.RawMessage `json:"result"`
	}
	if err := json.Unmarshal(content, &envelope); err != nil {
		return err
	}
	if envelope.Coverage.Bytes != len(payload) || len(envelope.Coverage.Items) == 0 {
		return fmt.Errorf("coverage %+v does not describe the payload", envelope.Coverage)
	}
	return sameJSON(envelope.Result, payload)
}

// receipt wants the sink to say that it was sent the payload, as the one field of a body.
func receipt(reply, payload []byte) error {
	text, _, err := decodeToolResult(reply)
	if want := fmt.Sprintf(`{"checksum":%d}`, crc32.ChecksumIEEE(fmt.Appendf(nil, `{"page":%s}`, payload))); err == nil && !bytes.Contains(text, []byte(want)) {
		return fmt.Errorf("there is no %s in it", want)
	}
	return err
}

// listedTools wants exactly the tools that the payload names, each with its schemas.
func listedTools(reply, payload []byte) error {
	var message struct {
		Result struct {
			Tools []struct {
				Name                      string
				InputSchema, OutputSchema json.RawMessage
			}
		}
	}
	err := json.Unmarshal(reply, &message)
	var names []string
	for _, tool := range message.Result.Tools {
		if tool.InputSchema != nil && tool.OutputSchema != nil {
			names = append(names, tool.Name)
		}
	}
	if want := strings.Fields(string(payload)); err == nil && !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("its %d whole tools are not the %d that were granted", len(names), len(want))
	}
	return err
}

// sameJSON wants the payload itself, in any spelling.
func sameJSON(reply, payload []byte) error {
	if bytes.Equal(reply, payload) {
		return nil
	}
	var got, want any
	if err := errors.Join(json.Unmarshal(reply, &got), json.Unmarshal(payload, &want)); err != nil {
		return err
	}
	if !reflect.DeepEqual(got, want) {
		return errors.New("the JSON values differ")
	}
	return nil
}

func decodeBothContents(reply []byte) ([]byte, error) {
	text, structured, err := decodeToolResult(reply)
	if err != nil {
		return nil, err
	}
	if err := sameJSON(text, structured); err != nil {
		return nil, fmt.Errorf("comparing text with structured content: %w", err)
	}
	return structured, nil
}

func decodeToolResult(reply []byte) (text, structured []byte, err error) {
	var message struct {
		Result struct {
			Content []struct {
				Text string `json:"text"`
			} `json:"content"`
			StructuredContent json.RawMessage `json:"structuredContent"`
			IsError           bool            `json:"isError"`
		} `json:"result"`
	}
	if err := json.Unmarshal(reply, &message); err != nil {
		return nil, nil, err
	}
	result := message.Result
	if result.IsError || len(result.Content) != 1 {
		return nil, nil, errors.New("not a successful result with one content item")
	}
	return []byte(result.Content[0].Text), result.StructuredContent, nil
}
