package server

import (
	_ "embed"
	"encoding/json/jsontext"
	"net/http"
	"sync"

	"github.com/goccy/go-yaml"

	"gavel/verdicts/ledger"
)

//go:embed openapi.yaml
var openAPISource []byte

var openAPI = sync.OnceValues(func() (jsontext.Value, error) { return yaml.YAMLToJSON(openAPISource) })

func init() {
	route("GET /openapi.json", func(*Server, *http.Request, ledger.Key) (any, error) { return openAPI() })
}
