// Package s3 is the backend for part of an S3 bucket.
package s3

import (
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/internal/awsclient"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The schemas of the results.
const (
	ObjectSchema = `{"type":"object","properties":{"key":{"type":"string"},"url":{"type":"string"},"bytes":{"type":"integer"},` +
		`"content_type":{"type":"string"}},"required":["key","url","bytes","content_type"],"additionalProperties":false}`
	ListingSchema = `{"type":"object","properties":{"objects":{"type":"array","items":{"type":"object","properties":{` +
		`"key":{"type":"string"},"url":{"type":"string"},"bytes":{"type":"integer"}},"required":["key","url","bytes"],` +
		`"additionalProperties":false}},"truncated":{"type":"boolean"}},"required":["objects","truncated"],"additionalProperties":false}`
)

// Bucket is shared by the tools that use it.
type Bucket struct {
	rules  *beaverv1.Bucket
	client awsclient.Lazy[s3.Client]
}

// NewBucket reads no setting and opens no connection.
func NewBucket(rules *beaverv1.Bucket, maxReply int64) *Bucket {
	return &Bucket{rules: rules, client: awsclient.Lazy[s3.Client]{Region: rules.GetRegion(), MaxReply: maxReply, New: newClient}}
}

func newClient(settings aws.Config) *s3.Client {
	return s3.NewFromConfig(settings, func(o *s3.Options) {
		// A store at an address of its own, such as MinIO, has no host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
	})
}

// plan is one of a bucket's operations, as a backend.
type plan func(*call.Call) (call.Exchange, error)

func (p plan) Plan(c *call.Call) (call.Exchange, error) { return p(c) }

// Backend returns the backend of a tool that uses the bucket.
func (b *Bucket) Backend(request *beaverv1.ObjectRequest) (call.Backend, error) {
	switch request.GetOperation() {
	case beaverv1.ObjectRequest_OPERATION_PUT:
		return plan(b.planPut), nil
	case beaverv1.ObjectRequest_OPERATION_LIST:
		return plan(b.planList), nil
	case beaverv1.ObjectRequest_OPERATION_LOCATE:
		return plan(b.planLocate), nil
	}
	return nil, errors.New("it names no operation on its bucket")
}

type object struct {
	Key         string  `json:"key"`
	URL         string  `json:"url"`
	Bytes       int64   `json:"bytes"`
	ContentType *string `json:"content_type,omitzero"`
}

// object escapes the key in its URL, since one that was put by other means may hold anything.
func (b *Bucket) object(key string, size int64, contentType *string) object {
	return object{key, b.rules.GetPublicUrl() + "/" + route.Escape(key, "/"), size, contentType}
}

func (b *Bucket) address(key string) string {
	return "s3://" + b.rules.GetName() + "/" + key + " in " + b.rules.GetRegion()
}
