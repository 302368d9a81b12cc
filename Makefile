# Go and make are enough for build, run and test. `.ci/run tools` installs
# the rest (Redis, Valkey, golangci-lint) into CAIRN_TOOLS.
CAIRN_TOOLS ?= $(HOME)/.cache/cairn-tools
export CAIRN_TOOLS

LINT      := $(firstword $(wildcard $(CAIRN_TOOLS)/lint/bin/golangci-lint) golangci-lint)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZTIME  ?= 20s
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

# The linter's cache records absolute paths, so one that two checkouts share gives false findings.
LINT_CACHE := $(CURDIR)/.tools/lint-cache

# On two slow cores, one package can take half of Go's default of ten minutes.
GO_TEST := go test -timeout 20m

# The packages in which goroutines share memory.
CONCURRENT := ./aof/... ./engine ./engine/cluster ./engine/cluster/mesh ./engine/command/keys ./engine/command/savefile ./engine/replication/... ./engine/server/... ./persist/... ./recovery/... ./rdb ./tools/diff ./test/cairntest
# Slow cases of replication that run the same goroutines as their siblings do.
REPEATS := FromAPeerThroughCairn/(redis-|valkey)|WithinMaxmemory/records|RandomCommands/valkey

.PHONY: build run test race invariants lint cross fuzz crash bench docs dist clean

build:
	CGO_ENABLED=0 go build -o bin/cairn ./cmd/cairn

# make run ARGS='--port 7000'
run: build
	bin/cairn serve $(ARGS)

# `make lint` runs go vet.
test:
	CGO_ENABLED=0 $(GO_TEST) -vet=off ./...

# Under -race, test/harness builds the server that way too, and a race in one of its processes fails the test.
race:
	$(GO_TEST) -race -short $(CONCURRENT)
	$(GO_TEST) -race -skip '$(REPEATS)' ./test/replication
	$(GO_TEST) -race -skip '$(REPEATS)' -run 'Replica|Role' ./test/blackbox ./test/durability ./test/differential

# The server then panics where a handler forgets Edit, Store or LogAs; see engine/invariants.
invariants:
	CGO_ENABLED=0 $(GO_TEST) -tags invariants ./engine/invariants ./test/transcript ./test/differential

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "needs gofmt: $$unformatted"; exit 1; }
	CGO_ENABLED=0 go vet ./...
	CGO_ENABLED=0 GOLANGCI_LINT_CACHE=$(LINT_CACHE) $(LINT) run --allow-parallel-runners ./...

cross:
	@set -e; for platform in $(PLATFORMS); do \
		echo "building for $$platform"; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build ./...; \
	done

# Release archives, with their checksums, in dist/.
dist:
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		name=cairn-$(VERSION)-$${platform%/*}-$${platform#*/}; echo "packing $$name"; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath \
			-ldflags '-s -X github.com/cairn/cairn/engine/version.release=$(VERSION)' -o dist/$$name/cairn ./cmd/cairn; \
		cp -R README.md CHANGELOG.md CONTRIBUTING.md docs packaging/cairn.service dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

# Runs each fuzz target in turn, for FUZZTIME.
fuzz:
	@set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' . | while IFS=': ' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")"; \
	done

# The long crash test; `make test` runs a short one. make crash ARGS='--seed 7'
crash: build
	bin/cairn crashtest --points 100000 --kills 1000 $(ARGS)

# make bench ARGS='-suite strings -rounds 5'; ARGS=-list names the suites.
bench:
	CGO_ENABLED=0 go run ./test/bench $(ARGS)

# Regenerates the command reference from the command table.
docs:
	CGO_ENABLED=0 go test ./test/reference -run TestCommandReference -update

clean:
	rm -rf bin dist
