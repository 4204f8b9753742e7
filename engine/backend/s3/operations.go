package s3

import (
	"bytes"
	"context"
	"fmt"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/internal/awsclient"
	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

// MaxListed is how many objects one listing holds.
const MaxListed = 200

// exchange is one call's request. send returns the struct that answers it.
type exchange struct {
	bucket            *Bucket
	call              *call.Call
	operation, target string
	send              func(context.Context, *s3.Client) (any, error)
}

// Describe returns the request.
func (x *exchange) Describe() string { return x.operation + " " + x.target }

// Perform sends the request.
func (x *exchange) Perform(ctx context.Context, claim *buffer.Claim) (*call.Reply, error) {
	client, err := x.bucket.client.Get(ctx, x.call)
	if err != nil {
		return nil, err
	}
	answer, err := x.send(awsclient.Under(ctx, claim), client)
	if err != nil {
		return nil, awsclient.Failure(x.call, x.operation, err)
	}
	return awsclient.Reply(answer)
}

func (b *Bucket) planPut(c *call.Call) (call.Exchange, error) {
	key, err := b.key(c)
	if err != nil {
		return nil, err
	}
	contentType, err := b.contentType(c)
	if err != nil {
		return nil, err
	}
	content, err := b.content(c)
	if err != nil {
		return nil, err
	}
	target := fmt.Sprintf("%s, %d bytes of %s", b.address(key), len(content), contentType)
	return &exchange{b, c, "S3 PutObject", target, func(ctx context.Context, client *s3.Client) (any, error) {
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.rules.Name, Key: &key, ContentType: &contentType, Body: bytes.NewReader(content)})
		return b.object(key, int64(len(content)), &contentType), err
	}}, nil
}

func (b *Bucket) planLocate(c *call.Call) (call.Exchange, error) {
	key, err := b.key(c)
	if err != nil {
		return nil, err
	}
	return &exchange{b, c, "S3 HeadObject", b.address(key), func(ctx context.Context, client *s3.Client) (any, error) {
		head, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.rules.Name, Key: &key})
		if err != nil {
			return nil, err
		}
		return b.object(key, aws.ToInt64(head.ContentLength), new(aws.ToString(head.ContentType))), nil
	}}, nil
}

type listing struct {
	Objects   []object `json:"objects"`
	Truncated bool     `json:"truncated"`
}

func (b *Bucket) planList(c *call.Call) (call.Exchange, error) {
	prefix, err := b.listedPrefix(c)
	if err != nil {
		return nil, err
	}
	return &exchange{b, c, "S3 ListObjectsV2", b.address(prefix), func(ctx context.Context, client *s3.Client) (any, error) {
		return b.list(ctx, client, prefix)
	}}, nil
}

// list goes on past a short page, which S3 may send at any time. It asks for one
// object too many, since a page that says there are more may be the last.
func (b *Bucket) list(ctx context.Context, client *s3.Client, prefix string) (found listing, err error) {
	input := &s3.ListObjectsV2Input{Bucket: &b.rules.Name, Prefix: &prefix, MaxKeys: new(int32(MaxListed + 1))}
	input.EncodingType = types.EncodingTypeUrl // One key that XML cannot hold would spoil the whole listing.
	pages := s3.NewListObjectsV2Paginator(client, input, func(o *s3.ListObjectsV2PaginatorOptions) { o.StopOnDuplicateToken = true })
	for pages.HasMorePages() && len(found.Objects) <= MaxListed {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return found, err
		}
		for _, listed := range page.Contents {
			key := aws.ToString(listed.Key)
			if decoded, err := url.QueryUnescape(key); err == nil && page.EncodingType == types.EncodingTypeUrl {
				key = decoded
			}
			found.Objects = append(found.Objects, b.object(key, aws.ToInt64(listed.Size), nil))
		}
	}
	if found.Truncated = len(found.Objects) > MaxListed; found.Truncated {
		found.Objects = found.Objects[:MaxListed]
	}
	return found, nil
}
