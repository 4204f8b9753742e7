package acceptance

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Who is let in. Every other holder, of those in holdersOf, must be kept out.
var (
	admins    = []string{"admin", "created admin"}
	acme      = []string{"admin", "created admin", "org acme"}
	owners    = []string{"admin", "created admin", "org acme", "another org", "a user of acme"}
	workers   = []string{"worker"}
	callers   = []string{"caller", "signed in"}
	everybody = []string{"*"}
	nobody    []string
)

var rpcAccess = map[string][]string{
	"beaver.v1.AdminService.Push":           admins,
	"beaver.v1.AdminService.ListServers":    admins,
	"beaver.v1.AdminService.GetServer":      admins,
	"beaver.v1.AdminService.RemoveServer":   admins,
	"beaver.v1.AdminService.ListRevisions":  admins,
	"beaver.v1.AdminService.DiffRevisions":  admins,
	"beaver.v1.AdminService.Rollback":       admins,
	"beaver.v1.AdminService.GetRollout":     admins,
	"beaver.v1.AdminService.PromoteRollout": admins,
	"beaver.v1.AdminService.AbortRollout":   admins,
	"beaver.v1.AdminService.ListWorkers":    admins,
	"beaver.v1.AdminService.CreateToken":    admins,
	"beaver.v1.AdminService.ListTokens":     admins,
	"beaver.v1.AdminService.RevokeToken":    admins,
	"beaver.v1.AdminService.PutSecret":      acme,
	"beaver.v1.AdminService.ListSecrets":    acme,
	"beaver.v1.AdminService.RemoveSecret":   acme,
	"beaver.v1.AdminService.RotateVaultKey": admins,
	"beaver.v1.AdminService.ListAudit":      admins,
	"beaver.v1.AdminService.Backup":         admins,

	"beaver.v1.AdminService.PushGateway":       admins,
	"beaver.v1.AdminService.ListAgents":        owners,
	"beaver.v1.AdminService.GetAgent":          acme,
	"beaver.v1.AdminService.ClearAgent":        acme,
	"beaver.v1.AdminService.ListInterrupts":    owners,
	"beaver.v1.AdminService.ApproveInterrupt":  acme,
	"beaver.v1.AdminService.DenyInterrupt":     acme,
	"beaver.v1.AdminService.GetAuthorization":  acme,
	"beaver.v1.AdminService.AddOwnerServer":    acme,
	"beaver.v1.AdminService.ListOwnerServers":  acme,
	"beaver.v1.AdminService.RemoveOwnerServer": acme,
	"beaver.v1.AdminService.ListConnections":   acme,
	"beaver.v1.AdminService.StartConnection":   acme,
	"beaver.v1.AdminService.RemoveConnection":  acme,

	"beaver.v1.BrokerService.AdmitCall":       workers,
	"beaver.v1.BrokerService.RefundCall":      workers,
	"beaver.v1.BrokerService.AwaitDecision":   workers,
	"beaver.v1.BrokerService.ReadAccount":     workers,
	"beaver.v1.BrokerService.ReportUpstreams": workers,
	"beaver.v1.SyncService.Sync":              workers,
	"beaver.v1.BrokerService.Spend":           workers,
	"beaver.v1.BrokerService.MintToken":       workers,
	"beaver.v1.BrokerService.ReportCalls":     workers,

	"grpc.health.v1.Health.Check": everybody,
	"grpc.health.v1.Health.List":  everybody,
	"grpc.health.v1.Health.Watch": admins,

	"grpc.reflection.v1.ServerReflection.ServerReflectionInfo":      admins,
	"grpc.reflection.v1alpha.ServerReflection.ServerReflectionInfo": admins,
}

var workerAccess = map[string][]string{
	"POST /servers/s/mcp":                    callers,
	"GET /servers/s/mcp":                     callers,
	"GET /servers/s/sse":                     callers,
	"POST /servers/s/sse":                    callers,
	"POST /servers/s/api/get_x":              callers,
	"GET /servers/s/admin/describe":          callers,
	"POST /servers/s/admin/reload":           callers,
	"POST /mcp":                              {"caller"}, // The sign-in's audience is the other mount.
	"GET /sse":                               {"caller"},
	"POST /api/get_x":                        {"caller"},
	"POST /agents/acme%2Fdesk/mcp":           {"agent"},
	"GET /agents/acme%2Fdesk/mcp":            {"agent"},
	"GET /agents/acme%2Fdesk/sse":            {"agent"},
	"POST /agents/acme%2Fdesk/sse":           {"agent"},
	"POST /agents/acme%2Fdesk/api/s__get_x":  {"agent"},
	"GET /agents/acme%2Fdesk/admin/describe": {"agent"},
	"POST /relay":                            nobody,
	"POST /servers/open/mcp":                 everybody,
	"GET /healthz":                           everybody,
	"GET /readyz":                            everybody,

	"GET /.well-known/oauth-protected-resource/servers/s/mcp": everybody,
}

func TestEveryRPCAndRouteWithEveryToken(t *testing.T) {
	r := newRig(t)
	issuer := newIssuer(t)
	w := r.worker("w", withPublicURL, atRoot)
	r.push(grants("/x"), issuer.signIn())
	r.push(grants("/x"), named("other"))
	r.push(grants("/x"), named("open"), public)
	r.configure(files{"config.yaml": "org: acme\norgs: {initech: {}}", "agents/desk.md": "", "agents/other.md": ""})
	holders := holdersOf(r, issuer)
	check := func(what string, allowed []string, admits func(token string) bool) {
		for holder, token := range holders {
			if got, want := admits(token), slices.Contains(allowed, holder) || slices.Contains(allowed, "*"); got != want {
				t.Errorf("%s, as %s: admitted is %v, want %v", what, holder, got, want)
			}
		}
	}

	conn := must(grpc.NewClient(r.grpcAddr, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close() //nolint:errcheck // The test is over.
	methods := servedMethods(t, conn, holders["admin"])
	if served, listed := slices.Sorted(maps.Keys(methods)), slices.Sorted(maps.Keys(rpcAccess)); !slices.Equal(served, listed) {
		t.Fatalf("rpcAccess must list exactly what is served:\n%s", strings.Join(served, "\n"))
	}
	for name, method := range methods {
		check(name, rpcAccess[name], func(token string) bool { return admitsRPC(t, conn, method, token) })
	}

	routes := regexp.MustCompile(`selector: (\S+)\s+(\w+): (\S+)`).FindAllStringSubmatch(string(must(os.ReadFile("../../../controlplane/routes.yaml"))), -1)
	equal(t, len(routes), beaverv1.File_beaver_v1_admin_proto.Services().Get(0).Methods().Len()-1) // Backup has none.
	fill := strings.NewReplacer("{owner}", "acme", "{agent}", "acme%2Fdesk", "/connections/{provider}", "/connections/absent?owner=acme", "/connections", "/connections?owner=acme", "{name}", "absent", "{id}", "absent").Replace
	for _, route := range routes {
		check(route[0], rpcAccess[route[1]], func(token string) bool {
			return admitsHTTP(send(strings.ToUpper(route[2]), "http://"+r.httpAddr+fill(route[3]), token, "{}"))
		})
	}
	check("the control plane's /healthz", everybody, func(token string) bool { return admitsHTTP(send("GET", "http://"+r.httpAddr+"/healthz", token, "")) })
	check("the OAuth callback", everybody, func(token string) bool {
		return admitsHTTP(send("GET", "http://"+r.httpAddr+"/oauth/callback/x", token, ""))
	})

	for route, allowed := range workerAccess {
		method, path, _ := strings.Cut(route, " ")
		check(route, allowed, func(token string) bool { return admitsHTTP(send(method, w.url+path, token, "{}")) })
	}
}

func holdersOf(r *rig, issuer *issuer) map[string]string {
	file := func(name string) string {
		return strings.TrimSpace(string(must(os.ReadFile(filepath.Join(r.config.Dir, name)))))
	}
	revoked := func(subject string) string {
		created := r.token(subject)
		must(r.admin.RevokeToken(r.t.Context(), &beaverv1.RevokeTokenRequest{Id: created.GetId()}))
		return created.GetSecret()
	}
	return map[string]string{
		"nobody":           "",
		"a guesser":        "beaver_admin_AAAAAAAAAAAAAAAAAAAAAAAAAA",
		"admin":            file("admin.token"),
		"worker":           file("worker.token"),
		"created admin":    r.token("user:admin").GetSecret(),
		"org acme":         r.token("org:acme").GetSecret(),
		"another org":      r.token("org:initech").GetSecret(),
		"a user of acme":   r.token("user:acme/@ops1").GetSecret(),
		"caller":           r.token("server:s").GetSecret(),
		"another's caller": r.token("server:other").GetSecret(),
		"agent":            r.token("agent:desk").GetSecret(),
		"another agent":    r.token("agent:other").GetSecret(),
		"revoked agent":    revoked("agent:desk"),
		"signed in":        issuer.token(nil),
		"revoked admin":    revoked("user:admin"),
		"revoked owner":    revoked("org:acme"),
		"revoked caller":   revoked("server:s"),
	}
}

func withToken(ctx context.Context, token string) context.Context {
	if token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
}

// servedMethods asks the server itself, so that a new service is noticed too.
func servedMethods(t *testing.T, conn *grpc.ClientConn, token string) map[string]protoreflect.MethodDescriptor {
	ctx, cancel := context.WithCancel(withToken(t.Context(), token))
	defer cancel()
	stream := must(reflection.NewServerReflectionClient(conn).ServerReflectionInfo(ctx))
	equal(t, stream.Send(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_ListServices{}}), nil)
	methods := map[string]protoreflect.MethodDescriptor{}
	for _, service := range must(stream.Recv()).GetListServicesResponse().GetService() {
		all := must(protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service.GetName()))).(protoreflect.ServiceDescriptor).Methods()
		for i := range all.Len() {
			methods[string(all.Get(i).FullName())] = all.Get(i)
		}
	}
	return methods
}

// admitsRPC sends a request that is empty, but for an owner or an agent. What the method makes of it does not matter.
func admitsRPC(t *testing.T, conn *grpc.ClientConn, method protoreflect.MethodDescriptor, token string) bool {
	var request proto.Message = dynamicpb.NewMessage(method.Input())
	if owner := method.Input().Fields().ByName("owner"); owner != nil {
		request.ProtoReflect().Set(owner, protoreflect.ValueOfString("acme"))
	}
	if agent := method.Input().Fields().ByName("agent"); agent != nil {
		request.ProtoReflect().Set(agent, protoreflect.ValueOfString("acme/desk"))
	}
	ctx, cancel := context.WithCancel(withToken(t.Context(), token))
	defer cancel()
	stream := must(conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/"+string(method.Parent().FullName())+"/"+string(method.Name())))
	if err := errors.Join(stream.SendMsg(request), stream.CloseSend()); err != nil && !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	answer := status.Convert(stream.RecvMsg(dynamicpb.NewMessage(method.Output())))
	if code := answer.Code(); code == codes.Unavailable || code == codes.Internal || code == codes.Unimplemented {
		t.Errorf("%s: %v", method.FullName(), answer)
	}
	return answer.Code() != codes.Unauthenticated && answer.Code() != codes.PermissionDenied && !strings.Contains(answer.Message(), "sees no owner")
}

func admitsHTTP(got reply) bool {
	hidden := strings.Contains(got.body, "sees no owner") || strings.Contains(got.body, "no such stream on this worker")
	return got.status != http.StatusUnauthorized && got.status != http.StatusForbidden && !hidden
}
