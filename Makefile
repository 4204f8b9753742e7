# Only Go is needed for build and test. The other targets install what they lack
# into .tools.

BUF  := .tools/bin/buf
LINT := .tools/bin/golangci-lint

NPM   := $(patsubst %/package.json,%,$(wildcard cmd/e2e/*/package.json cmd/internal/component/*/package.json))
PEERS := cmd/beaver-bench/peers

.PHONY: build test e2e soak fuzz bench lint typecheck generate check-generated

build:
	go build -o bin/ ./cmd/...

test:
	go test $(TESTFLAGS) ./...

e2e:
	go test -tags e2e -count=1 -timeout 15m $(TESTFLAGS) ./cmd/e2e/...

# The end-to-end tests of failure, at full size.
soak:
	BEAVER_SOAK=1 go test -tags e2e -count=1 -timeout 30m -v -run Soak $(TESTFLAGS) ./cmd/e2e/...

# Every fuzz target in turn. A finding is saved under its package's testdata.
FUZZTIME ?= 1m
fuzz:
	grep -r --include '*_test.go' --exclude-dir node_modules -o '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$file" && \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $(TESTFLAGS) "$$(dirname "$$file")" || exit; \
	done

bench:
	go run ./cmd/beaver-bench $(BENCHFLAGS)

lint: $(BUF) $(LINT) typecheck
	$(BUF) lint
	$(BUF) format --diff --exit-code
	go vet -tags e2e ./...
	$(LINT) run
	go vet -C $(PEERS) ./...
	cd $(PEERS) && "$(CURDIR)/$(LINT)" run

typecheck: $(NPM:%=%/node_modules/.package-lock.json)
	set -e; for folder in $(NPM); do npm --prefix $$folder run typecheck; done

generate: $(BUF)
	$(BUF) generate

check-generated: $(BUF)
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && \
	$(BUF) generate --output "$$fresh" && \
	diff -r --exclude '*.proto' "$$fresh/proto" proto

# Each tool has a module of its own, so that its dependencies stay out of ours.
$(BUF): .ci/tools/buf/go.mod
	go build -modfile=$< -o $@ github.com/bufbuild/buf/cmd/buf

$(LINT): .ci/tools/lint/go.mod
	go build -modfile=$< -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

%/node_modules/.package-lock.json: %/package.json %/package-lock.json
	npm --prefix $* ci --ignore-scripts

-include deploy/targets.mk
