# The detector's engine needs Go 1.27, and SIMD to be fast. Any Go from 1.21 on downloads this toolchain by itself.
export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd
export GOFLAGS := -trimpath $(BUILDFLAGS)
# Property tests draw the same cases on every run.
export RAPID_SEED ?= 1

PREFIX ?= $(HOME)/.local
GOTESTSUM := gotest.tools/gotestsum@v1.13.0
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
# The offline scripts are checked without their model libraries, which take gigabytes.
MYPY_SCRIPTS := --strict --exclude 'test_.*' --ignore-missing-imports --allow-subclassing-any --allow-untyped-decorators --no-warn-unused-ignores --no-warn-return-any
MCP_SERVER := cmd/gavel/testdata/mcp/node_modules
SDKS := internal/integrations/gateway/testdata/sdks

.PHONY: build install demo test limits faults fuzz sdks lint release

build:
	CGO_ENABLED=0 go build -ldflags "-s -w" -o bin/gavel ./cmd/gavel

install: build
	mkdir -p "$(PREFIX)/bin"
	install bin/gavel "$(PREFIX)/bin/gavel"

demo: build
	@bin/gavel demo

# A test that lacks Redis, PostgreSQL, Chromium, Python or Node.js is listed as left out. With CI=true it fails instead.
test:
	-@$(MAKE) --no-print-directory --keep-going --silent .venv/ready $(MCP_SERVER)
	go run $(GOTESTSUM) --format pkgname -- -parallel 4 -timeout 12m $(TESTFLAGS) ./...
	@if [ -e .venv/ready ]; then .venv/bin/pytest --quiet training; else echo "left out: the training scripts' tests need Python"; fi

# These run without the race detector, whose memory would not fit under their cap.
limits:
	go test ./cmd/gavel -run TestLimitsUnderAMemoryCap -full

faults:
	go test ./cmd/gavel -v -timeout 30m -run TestFaults -full

FUZZTIME ?= 30s
fuzz:
	scripts/fuzz $(FUZZTIME) $(FUZZFLAGS)

# Runs real agent SDKs through the gateway, with a scripted model.
sdks:
	cd $(SDKS) && python3 -m venv .venv && .venv/bin/pip install --quiet --requirement requirements.txt
	npm install --silent --no-package-lock --prefix $(SDKS)
	go test ./internal/integrations/gateway -v -run TestSDKs -sdks

lint: .venv/ready
	go vet ./...
	go run $(GOLANGCI_LINT) run
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	cd client/python && ../../.venv/bin/mypy
	.venv/bin/mypy $(MYPY_SCRIPTS) training bench judge/detector/onnx/testdata

release:
	scripts/release $(VERSION)

.venv/ready: client/python/pyproject.toml
	python3 -m venv .venv
	.venv/bin/pip install --quiet --editable './client/python[test]' mcp==2.4.1 ruff==0.17.8 mypy==2.5.0 numpy || { rm -rf .venv; exit 1; }
	touch $@

$(MCP_SERVER):
	npm install --silent --prefix $(@D)
