package server

import (
	"bytes"
	"encoding/json/v2"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gavel/internal/app"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

var description = sync.OnceValue(func() (document map[string]any) {
	text, err := openAPI()
	if err == nil {
		err = json.Unmarshal(text, &document)
	}
	if err != nil {
		panic(err)
	}
	seal(document)
	return document
})

// seal closes each object's schema, so that a field which the description lacks fails a test. The published one
// leaves replies open, for the sake of clients that outlive a release.
func seal(node any) {
	object, _ := node.(map[string]any)
	if object["type"] == "object" && object["properties"] != nil {
		object["unevaluatedProperties"] = false
	}
	for key, child := range object {
		if key != "Context" { // Others extend it.
			seal(child)
		}
	}
}

// described follows keys, and references on the way, through the description. It also returns where they led.
func described(keys ...string) (node map[string]any, pointer string) {
	node = description()
	for _, key := range keys {
		node, _ = node[key].(map[string]any)
		pointer += "/" + url.PathEscape(strings.ReplaceAll(key, "/", "~1"))
		if ref, ok := node["$ref"].(string); ok && key != "schema" {
			node, pointer = described(strings.Split(ref, "/")[1:]...)
		}
	}
	return node, pointer
}

func fits(t *testing.T, body []byte, keys ...string) {
	t.Helper()
	node, pointer := described(keys...)
	if node == nil {
		t.Errorf("%v is not described", keys)
		return
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("mem:///openapi", description()); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("mem:///openapi#" + pointer)
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		t.Errorf("%v: %v\n%.800s", keys, err, body)
	}
}

// conforms holds a reply, and a request that was accepted, to the description.
func conforms(t *testing.T, request *http.Request, body string, reply *httptest.ResponseRecorder) {
	t.Helper()
	if reply.Code >= http.StatusBadRequest {
		fits(t, reply.Body.Bytes(), "components", "schemas", "Error")
		return
	}
	method, path, _ := strings.Cut(request.Pattern, " ")
	within := func(keys ...string) []string {
		return append([]string{"paths", path, strings.ToLower(method)}, keys...)
	}
	// A batch is accepted with bad proposals in it.
	if body != "" && !strings.HasSuffix(path, "/batch") {
		fits(t, []byte(body), within("requestBody", "content", "application/json", "schema")...)
	}
	status := strconv.Itoa(reply.Code)
	if reply.Header().Get("Content-Type") == "application/json" {
		fits(t, reply.Body.Bytes(), within("responses", status, "content", "application/json", "schema")...)
	} else if response, _ := described(within("responses", status)...); response == nil {
		t.Errorf("%s has no response %s", request.Pattern, status)
	}
}

func TestTheDescriptionListsExactlyTheRoutes(t *testing.T) {
	t.Parallel()
	var listed []string
	paths, _ := described("paths")
	for path, item := range paths {
		for method := range item.(map[string]any) {
			if method != "parameters" {
				listed = append(listed, strings.ToUpper(method)+" "+path)
			}
		}
	}
	served := append(slices.Collect(maps.Keys(routes)), "GET /healthz", "GET /readyz")
	slices.Sort(listed)
	slices.Sort(served)
	if diff := cmp.Diff(served, listed); diff != "" {
		t.Errorf("openapi.yaml (+) differs from the routes (-):\n%s", diff)
	}
	o := newOffice(t, app.Config{})
	o.ask(200, o.pipeline, "GET /openapi.json", "").has(`"openapi":"3.1.0"`)
}

// TestTheOwnersRoutesFitTheDescription walks a policy from draft to rollback, and a case from queue to audit.
func TestTheOwnersRoutesFitTheDescription(t *testing.T) {
	t.Parallel()
	o := newOffice(t, app.Config{})
	const tools = `[{"name":"read_mail","input_schema":{"type":"object"}},{"name":"pay","input_schema":{"type":"object"}}]`
	folder := string(bytes.TrimSpace(o.ask(200, o.owner, "POST /v1/policy/draft", `{"name":"office","tools":`+tools+`}`).body))
	with := func(more string) string { return strings.TrimSuffix(folder, "}") + "," + more + "}" }
	version := o.ask(201, o.owner, "POST /v1/policies", with(`"note":"A draft."`)).field("version")
	o.ask(200, o.owner, "PUT /v1/capture", `{"for":"1h"}`)
	id := o.ask(200, o.pipeline, "POST /v1/proposals", proposing(payCall)).field("id")
	o.ask(204, o.owner, "POST /v1/cases/"+id+"/claim", "")
	for _, step := range [][2]string{
		{"POST /v1/policies", folder},
		{"POST /v1/policy/lint", `{"files":{"policy.yaml":"name: ["}}`},
		{"POST /v1/policy/test", folder},
		{"POST /v1/policy/accept", with(`"tools":` + strings.Replace(tools, `"pay",`, `"pay","description":"Pays.",`, 1))},
		{"POST /v1/policy/replay", with(`"proposals":[` + proposing(payCall) + `]`)},
		{"POST /v1/policy/suggest", folder},
		{"GET /v1/policy/schema"},
		{"GET /v1/policies"},
		{"GET /v1/policies/office/versions"},
		{"GET /v1/policies/office/versions/" + version},
		{"GET /v1/policies/office/diff?from=active&to=" + version},
		{"PUT /v1/policies/office/shadow", `{"version":"` + version + `"}`},
		{"GET /v1/policies/office/shadow"},
		{"DELETE /v1/policies/office/shadow"},
		{"PUT /v1/policies/office/active", `{"version":"` + version + `"}`},
		{"POST /v1/policies/office/rollback"},
		{"GET /v1/cases?claim=mine"},
		{"GET /v1/cases/" + id},
		{"GET /v1/proposals/" + id + "/explanation"},
		{"POST /v1/proposals/" + id + "/test?expect=ESCALATE"},
		{"GET /v1/audit?limit=3"},
		{"GET /v1/capture"},
		{"DELETE /v1/capture"},
	} {
		o.ask(200, o.owner, step[0], step[1])
	}
	o.ask(204, o.owner, "DELETE /v1/cases/"+id+"/claim", "")
}
