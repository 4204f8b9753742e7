package guardfile

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/s3"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	defaultObjectBytes = 8 << 20
	// maxObjectBytes is the most whose base64 a worker makes room for.
	maxObjectBytes = schema.MaxDeclaredSize / 4 * 3
)

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

func (c *compiler) compileS3(n *node) {
	bucket := &beaverv1.Bucket{Region: defaultRegion, MaxBytes: defaultObjectBytes}
	c.awsResults = map[*grant]string{}
	n.read(
		region(&bucket.Region),
		needed(once("bucket", func(n *node) {
			if bucket.Name = n.name(); !n.failed && !bucketName.MatchString(bucket.GetName()) {
				n.errorf("this is not the name of a bucket; write the name alone, and any folder as `prefix`")
			}
		})),
		needed(once("base-url", func(n *node) {
			bucket.PublicUrl = strings.TrimRight(n.word(`"URL"`), "/")
			if _, err := url.Parse(bucket.GetPublicUrl()); err != nil || strings.ContainsAny(bucket.GetPublicUrl(), "?# ") {
				n.errorf("a key cannot follow this URL; write one such as `https://files.example.com`")
			}
		})),
		once("prefix", func(n *node) { bucket.Prefix = keyPrefix(n) }),
		once("max-bytes", func(n *node) {
			if n.readArgs = true; len(n.Args) != 1 {
				n.word("BYTES")
			} else {
				bucket.MaxBytes = n.wholeNumber(n.Args[0], "max-bytes", 1, maxObjectBytes)
			}
		}),
		many("content-type", func(n *node) { contentType(n, bucket) }),
		needed(many("can", func(n *node) { c.objectTool(n, bucket) })),
	)
	c.policy.Upstreams = append(c.policy.Upstreams, &beaverv1.Upstream{Name: awsUpstream, Kind: &beaverv1.Upstream_S3{S3: bucket}})
}

func keyPrefix(n *node) string {
	prefix := strings.Trim(strings.TrimSpace(n.anyText()), "/")
	if prefix == "" {
		return ""
	}
	if err := s3.CheckKey(prefix); err != nil {
		n.errorf("a prefix %v; write one such as `reports/daily`", err)
	} else if len(prefix)+len("/k") > s3.MaxKeyBytes {
		n.errorf("this prefix leaves no room for a key, of %d bytes at most; shorten it", s3.MaxKeyBytes)
	}
	return prefix + "/"
}

func contentType(n *node, bucket *beaverv1.Bucket) {
	written := strings.TrimSpace(n.word(`"TYPE"`))
	if n.failed {
		return
	}
	if err := s3.CheckContentType(written); err != nil {
		n.errorf("this content type cannot be allowed, since %v; use one such as `image/png`", err)
	} else if !slices.ContainsFunc(bucket.GetContentTypes(), func(other string) bool { return s3.Essence(other) == s3.Essence(written) }) {
		bucket.ContentTypes = append(bucket.ContentTypes, written)
	}
}

func (c *compiler) objectTool(n *node, bucket *beaverv1.Bucket) {
	g := c.awsGrant(n)
	if g == nil {
		return
	}
	const keyRules = "The object's key, such as reports/week-1.png. It may use A-Z, a-z, 0-9, `.`, `_`, `-` and `/`."
	request, output := &beaverv1.ObjectRequest{Upstream: awsUpstream}, s3.ObjectSchema
	switch words := g.verb + " " + g.sentence.resource; words {
	case "put object":
		if !c.wrap.has("content-type") {
			n.errorf("no upload would be allowed; add a `content-type \"image/png\"` for each kind of file")
		}
		request.Operation = beaverv1.ObjectRequest_OPERATION_PUT
		g.tool.Description = "Store a file, replacing any that has the same key, and return its public URL."
		c.awsInput(g, "key", true, keyRules)
		content := c.awsInput(g, "content_base64", true, fmt.Sprintf("The file, of at most %d bytes, in standard base64 with padding.", bucket.GetMaxBytes()))
		content.Base64, content.MaxLength = true, new(uint32(base64.StdEncoding.EncodedLen(int(bucket.GetMaxBytes()))))
		c.awsInput(g, "content_type", true, "One of: "+strings.Join(bucket.GetContentTypes(), ", ")+".")
	case "list objects":
		request.Operation, output = beaverv1.ObjectRequest_OPERATION_LIST, s3.ListingSchema
		g.tool.Description = fmt.Sprintf("List stored files, %d at most. If `truncated` is true, narrow the list with `prefix`.", s3.MaxListed)
		c.awsInput(g, "prefix", false, "List only the keys that start with this.")
	case "get object-url":
		request.Operation = beaverv1.ObjectRequest_OPERATION_LOCATE
		g.tool.Description = "Return the public URL, size and content type of a stored file."
		c.awsInput(g, "key", true, keyRules)
	default:
		n.unknown(n.Args[0].Pos, "grant", words, []string{"put object", "list objects", "get object-url"})
		return
	}
	if prefix := bucket.GetPrefix(); prefix != "" {
		g.tool.Description += fmt.Sprintf(" Results show keys with %s in front; leave that out of arguments.", prefix)
	}
	g.tool.Action = &beaverv1.Tool_S3{S3: request}
	c.serveAWS(g, output)
}
