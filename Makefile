# Only Go is needed for build and test. The other targets install what they lack
# into .tools.

BUF  := .tools/bin/buf
LINT := .tools/bin/golangci-lint

.PHONY: build test e2e bench lint generate check-generated

build:
	go build -o bin/ ./cmd/...

test:
	go test $(TESTFLAGS) ./...

e2e:
	go test -tags e2e -count=1 -timeout 15m $(TESTFLAGS) ./cmd/e2e/...

bench: build
	bin/beaver-bench $(BENCHFLAGS)

lint: $(BUF) $(LINT)
	$(BUF) lint
	$(BUF) format --diff --exit-code
	go vet -tags e2e ./...
	$(LINT) run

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
