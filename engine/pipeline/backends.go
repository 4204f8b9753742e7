package pipeline

import (
	"cmp"
	"errors"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/postgres"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/s3"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/ssm"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// backendMaker makes the backend of a tool that uses one upstream.
type backendMaker func(tool *beaverv1.Tool, maxReply int64) (call.Backend, error)

func (l *loader) loadUpstreams() {
	l.upstreams = map[string]backendMaker{}
	for _, upstream := range l.Policy.GetUpstreams() {
		l.upstreams[upstream.GetName()] = l.upstream(upstream)
	}
}

func (l *loader) upstream(upstream *beaverv1.Upstream) backendMaker {
	switch kind := upstream.GetKind().(type) {
	case *beaverv1.Upstream_Http:
		providers := l.providers
		providers.Account = callersCredential
		api := rest.NewUpstream(kind.Http, l.runtime.traced(l.transport), providers, "mcp-beaver/"+l.runtime.Version)
		return func(tool *beaverv1.Tool, maxReply int64) (call.Backend, error) {
			return rest.NewOperation(api, tool, maxReply)
		}
	case *beaverv1.Upstream_Database:
		db := share(l.Server, kind.Database, func() *postgres.Database { return postgres.NewDatabase(kind.Database, l.providers) })
		return func(tool *beaverv1.Tool, maxReply int64) (call.Backend, error) {
			return postgres.NewQuery(db, tool, maxReply)
		}
	case *beaverv1.Upstream_Mcp:
		return l.loadProxy(kind.Mcp)
	case *beaverv1.Upstream_Ssm:
		parameter := share(l.Server, kind.Ssm, func() *ssm.Parameter { return ssm.NewParameter(kind.Ssm, l.runtime.MaxReplyBytes) })
		return func(*beaverv1.Tool, int64) (call.Backend, error) { return parameter, nil }
	case *beaverv1.Upstream_S3:
		bucket := share(l.Server, kind.S3, func() *s3.Bucket { return s3.NewBucket(kind.S3, l.runtime.MaxReplyBytes) })
		return func(tool *beaverv1.Tool, _ int64) (call.Backend, error) { return bucket.Backend(tool.GetS3()) }
	}
	return nil
}

func (l *loader) backend(tool *beaverv1.Tool) (call.Backend, error) {
	maker := l.upstreams[upstreamOf(tool)]
	if maker == nil {
		return nil, errors.New("it has no action, or no upstream for it")
	}
	return maker(tool, shape.ReplyLimit(tool, l.runtime.MaxReplyBytes))
}

func upstreamOf(tool *beaverv1.Tool) string {
	return cmp.Or(tool.GetHttp().GetUpstream(), tool.GetSql().GetUpstream(), tool.GetMcp().GetUpstream(),
		tool.GetSsm().GetUpstream(), tool.GetS3().GetUpstream())
}
