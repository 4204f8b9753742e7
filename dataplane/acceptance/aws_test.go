package acceptance

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
)

const awsSecretKey = "an-aws-secret-key"

// serveAWS points the AWS chain at the rig's upstream, and nowhere else.
func serveAWS(t *testing.T, guardfile string, upstream http.HandlerFunc, options ...option) *rig {
	r := serve(t, guardfile, upstream, options...)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": r.upstream.URL, "AWS_ACCESS_KEY_ID": "AKIDTEST", "AWS_SECRET_ACCESS_KEY": awsSecretKey, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_SESSION_TOKEN": "", "AWS_PROFILE": "", "AWS_CONFIG_FILE": "/dev/null", "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
	} {
		t.Setenv(name, value)
	}
	return r
}

const (
	ssmPolicy = `wrap ward mcp aws ssm { region "eu-north-1"; parameter "/a/token"; can get parameter; can get read-token }`
	s3Policy  = `wrap ward mcp aws s3 {
		bucket "files"; base-url "https://cdn.example/"; prefix "/pub/"; max-bytes "4"; content-type "image/png"
		can put object; can list objects; can get object-url
	}`
)

func TestSSMReadsOneParameter(t *testing.T) {
	r := serveAWS(t, ssmPolicy, replying("application/x-amz-json-1.1", `{"Parameter":{"Name":"/a/token","Type":"SecureString","Value":"v","Version":3}}`))
	listed := r.rpc("tools/list", `{}`).body
	holds(t, listed, `"required":["name"],"additionalProperties":false}`, `"required":["name","type","value","version"],"additionalProperties":false}`, `"readOnlyHint":true`)
	lacks(t, listed, "mcp_beaver_info", "coverage")
	for _, name := range []string{"/a/other", "/a/token:1", "/a/token ", "/A/token", ""} {
		r.fails("get_parameter", `{"name":"`+name+`"}`, 403, "it must be /a/token")
	}
	r.fails("get_read_token", `{"name":"/a/other"}`, 400, "unknown argument")
	r.none()

	for tool, arguments := range map[string]string{"get_parameter": `{"name":"/a/token"}`, "get_read_token": `{}`} {
		o := r.succeeds(tool, arguments)
		equal(t, o.text(), `{"name":"/a/token","type":"SecureString","value":"v","version":3}`)
		equal(t, string(o.StructuredContent), o.text())
		sent := r.only()
		holds(t, sent.body+sent.header.Get("Authorization"), `"Name":"/a/token"`, `"WithDecryption":true`, "/eu-north-1/ssm/")
	}
}

func TestAnAWSReplyIsBounded(t *testing.T) {
	for policy, tool := range map[string]string{ssmPolicy: "get_read_token", s3Policy: "list_objects"} {
		for _, status := range []int{http.StatusOK, http.StatusBadRequest} {
			r := serveAWS(t, policy, func(w http.ResponseWriter, r *http.Request) {
				for w.WriteHeader(status); r.Context().Err() == nil; {
					_, _ = w.Write(bytes.Repeat([]byte(" "), 1<<16))
				}
			}, configured(func(c *dataplane.Config) { c.MaxReplyBytes = 100_000 }))
			r.fails(tool, `{}`, http.StatusBadGateway, "over the limit of 100000 bytes")
		}
	}
}

func TestSiblingsBindAWSTools(t *testing.T) {
	r := serveAWS(t, `confirm "get_parameter"; retry "*" attempts=2 backoff="1ms"; `+ssmPolicy,
		refusing(http.StatusBadRequest, `{"__type":"ThrottlingException","message":"slow down, `+awsSecretKey+`"}`))
	r.fails("get_parameter", `{"name":"/a/token"}`, 428, "confirm")
	r.none()
	r.fails("get_read_token", `{}`, 502, "answered 400: ThrottlingException: slow down, <redacted>")
	equal(t, len(r.take()), 2)
}

func TestS3RefusesBeforeItSends(t *testing.T) {
	r := serveAWS(t, s3Policy, answering(""))
	put := func(key, content, contentType string) string {
		return fmt.Sprintf(`{"key":%q,"content_base64":%q,"content_type":%q}`, key, content, contentType)
	}
	four := base64.StdEncoding.EncodeToString([]byte("four"))
	for _, key := range []string{"", " ", "/a", "a/", "a//b", "../a", "a/./b", "a b", "a%2Fb", "é", `a\b`, strings.Repeat("k", 1021)} {
		r.fails("put_object", put(key, four, "image/png"), 400, `"key"`)
		r.fails("get_object_url", fmt.Sprintf(`{"key":%q}`, key), 400, `"key"`)
	}
	for _, content := range []string{"", "Zml2ZSE=", "Zm91cg", "-_-_", four + four} {
		r.fails("put_object", put("a", content, "image/png"), 400, "content_base64")
	}
	for _, contentType := range []string{"", "text/html", "image/png, text/html", "image/pngx"} {
		r.fails("put_object", put("a", four, contentType), 403, "it must be image/png")
	}
	r.fails("list_objects", `{"prefix":"a/../../b"}`, 400, "`..`")
	r.none()

	o := r.succeeds("put_object", put(" a/b.png ", four, "IMAGE/PNG; x=y"))
	equal(t, o.text(), `{"key":"pub/a/b.png","url":"https://cdn.example/pub/a/b.png","bytes":4,"content_type":"image/png"}`)
	sent := r.only()
	holds(t, sent.line+" "+sent.header.Get("Content-Type")+" "+sent.body, "PUT /files/pub/a/b.png", " image/png four")
}

func TestS3ListsPastShortPages(t *testing.T) {
	for total, truncated := range map[int]bool{0: false, 200: false, 201: true} {
		r := serveAWS(t, s3Policy, func(w http.ResponseWriter, request *http.Request) {
			from := len(request.FormValue("continuation-token"))
			to := min(from+100, total)
			fmt.Fprintf(w, "<ListBucketResult><IsTruncated>%t</IsTruncated><NextContinuationToken>%s</NextContinuationToken>", to-from == 100, strings.Repeat("t", to))
			for i := from; i < to; i++ {
				fmt.Fprintf(w, "<Contents><Key>%s %d</Key><Size>1</Size></Contents>", request.FormValue("prefix"), i)
			}
			fmt.Fprint(w, "</ListBucketResult>")
		})
		o := r.succeeds("list_objects", `{"prefix":"/a"}`)
		equal(t, strings.Count(o.text(), `"url":"https://cdn.example/pub/a%20`), min(total, 200))
		holds(t, o.text(), `{"objects":[`, fmt.Sprintf(`],"truncated":%t}`, truncated))
	}
}

func TestS3ListsKeysThatXMLCannotHold(t *testing.T) {
	for encoding, want := range map[string]string{"<EncodingType>url</EncodingType>": `"key":"pub/a b\u0001"`, "": `"key":"pub/a+b%01"`} {
		r := serveAWS(t, s3Policy, replying("application/xml", "<ListBucketResult>"+encoding+"<Contents><Key>pub/a+b%01</Key></Contents></ListBucketResult>"))
		holds(t, r.succeeds("list_objects", `{}`).text(), want)
		holds(t, r.only().line, "encoding-type=url")
	}
}
