// Package ssm is the backend for one parameter of AWS Systems Manager.
package ssm

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/internal/awsclient"
	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// OutputSchema describes the result.
const OutputSchema = `{"type":"object","properties":{"name":{"type":"string"},"type":{"type":"string"},"value":{"type":"string"},` +
	`"version":{"type":"integer"}},"required":["name","type","value","version"],"additionalProperties":false}`

// Parameter is the backend of every tool that reads it.
type Parameter struct {
	name   string
	client awsclient.Lazy[ssm.Client]
}

// NewParameter reads no setting and opens no connection.
func NewParameter(store *beaverv1.ParameterStore, maxReply int64) *Parameter {
	return &Parameter{name: store.GetParameter(), client: awsclient.Lazy[ssm.Client]{
		Region: store.GetRegion(), MaxReply: maxReply,
		New: func(settings aws.Config) *ssm.Client { return ssm.NewFromConfig(settings) },
	}}
}

// Plan refuses any other parameter. What is sent is always the policy's name, never the caller's.
func (p *Parameter) Plan(c *call.Call) (call.Exchange, error) {
	if asked := c.Arguments.Get("name"); asked != nil && rawjson.Text(asked) != p.name {
		return nil, call.Failf(call.Refused, "argument \"name\" is outside this server's policy: it must be %s", p.name).
			By(call.Rule{Kind: call.InputRule, Subject: "name"})
	}
	return &exchange{p, c}, nil
}

type exchange struct {
	*Parameter
	call *call.Call
}

// Describe returns the request.
func (x *exchange) Describe() string {
	return "SSM GetParameter " + x.name + " in " + x.client.Region + ", decrypted"
}

// Perform reads the parameter.
func (x *exchange) Perform(ctx context.Context, claim *buffer.Claim) (*call.Reply, error) {
	client, err := x.client.Get(ctx, x.call)
	if err != nil {
		return nil, err
	}
	output, err := client.GetParameter(awsclient.Under(ctx, claim), &ssm.GetParameterInput{Name: &x.name, WithDecryption: new(true)})
	if err != nil {
		return nil, awsclient.Failure(x.call, "SSM GetParameter", err)
	}
	found := output.Parameter
	if found == nil {
		return nil, call.Failf(call.UpstreamFailed, "SSM GetParameter answered with no parameter")
	}
	return awsclient.Reply(struct {
		Name    string `json:"name"`
		Type    string `json:"type"`
		Value   string `json:"value"`
		Version int64  `json:"version"`
	}{aws.ToString(found.Name), string(found.Type), aws.ToString(found.Value), found.Version})
}
