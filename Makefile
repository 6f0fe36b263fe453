# Everything but "notebooks", "classify" and "redis" needs only Go and make.

FUZZTIME ?= 30s
LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLOTS := plots
PEERS := experiments/peers
POSTGRES_BIN ?= $(lastword $(sort $(patsubst %/initdb,%,$(wildcard /usr/lib/postgresql/*/bin/initdb))))
NOTEBOOK_ENV := .cache/notebooks
NBCONVERT := PATH="$(CURDIR)/$(NOTEBOOK_ENV)/bin:$$PATH" jupyter nbconvert --inplace notebooks/*.ipynb

# Properties are repeatable by default. RAPID_SEED=0 picks a random seed.
export RAPID_SEED ?= 1
export RAPID_CHECKS ?= 500

# The tests find a redis-server that "make redis" has installed.
export PATH := $(PATH):$(CURDIR)/.cache/redis/bin

# Installs the packages $(2) into the folder $(1).
conda-forge = @conda=$$(command -v micromamba || command -v mamba || command -v conda) || \
	{ echo "installing $(2) needs micromamba, mamba or conda"; exit 1; }; \
	"$$conda" create -y -q -p "$(CURDIR)/$(1)" --override-channels -c conda-forge $(2)

.PHONY: all check build test faults race toolchains lint fuzz mutants plots plots-check validation peers peer scorecard score classify redis bench bughunt dist notebooks help
.NOTPARALLEL:

all: check plots ## check the storm engine against its oracle, then sweep and plot (the default)

check:
	go test ./props/impltest -run TestStormMatchesOracle

build: ## build bin/stormproof
	go build -o bin/ ./cmd/stormproof

# Many tests mostly wait, for real time or for a child process, so more packages run at once than there may be cores.
test: ## run every test but those of "make faults"
	go test -p 4 -timeout 30m $$(go list ./... | grep -v -e /testkit/faults -e /internal/reach)

faults: ## run the suites on each seeded fault, each correct design, and each kind of subject that fake time must beware of
	go test -parallel 4 -timeout 30m ./internal/testkit/faults ./props/internal/reach

# The seeded faults are left out: they leak goroutines on purpose, and under the detector those take many gigabytes.
race: ## run the tests under the race detector, which needs a C compiler
	GORACE=atexit_sleep_ms=0 go test -race -timeout 30m $$(go list ./... | grep -v /testkit/faults)

toolchains: ## run props.Interleave in a vendored module, with tags, -cover and -race, on the installed Go and on 1.27.0, which go downloads
	go test ./props -run TestInterleaveInEachBuild -count 1 -timeout 30m -toolchains local,go1.27.0

lint: ## run gofmt, go vet and golangci-lint
	@unformatted=$$(gofmt -l */); test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	go vet ./... && go run $(LINTER) run
	cd $(PEERS) && go vet ./... && go run $(LINTER) run

fuzz: ## fuzz every target for FUZZTIME (30s) each
	@targets=$$(go test ./fuzz -list '^Fuzz') && for target in $$(echo "$$targets" | grep '^Fuzz'); do \
		echo "$$target"; \
		go test ./fuzz -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) || exit 1; \
	done

mutants: ## try the tests on every mutant of impl, for about an hour, or of some packages, such as IMPL=bucket
	go run ./experiments/mutation $(IMPL)

plots: ## regenerate every simulated table and figure in plots/
	go run ./cmd/stormproof sweep experiments/backoff/study.toml -o "$(PLOTS)/backoff"
	go run ./experiments/metastable -o "$(PLOTS)"
	go run ./experiments/contention -o "$(PLOTS)"
	go run ./experiments/hitratio -o "$(PLOTS)" >/dev/null

# The comparison leaves out the files that are too large to commit, the earlier results that "make plots"
# has moved aside, and the files in plots/ that are measured rather than simulated.
plots-check: ## fail if a figure in plots/ is not what "make plots" draws
	rm -rf .cache/plots && $(MAKE) plots PLOTS=.cache/plots >/dev/null
	@! LC_ALL=C diff -rq -x runs.csv -x checks.csv -x report.html -x earlier .cache/plots plots 2>&1 | grep -v '^Only in plots: ' || \
		{ echo 'plots/ is stale: run "make plots" and commit it'; exit 1; }

# The scorecard is built once with the versions of go.mod, and once with those of each file in its folder "past".
PAST := $(patsubst $(PEERS)/scorecard/past/%.txt,score-%,$(wildcard $(PEERS)/scorecard/past/*.txt))
SCORE = go -C $(PEERS) test ./scorecard -count 1 -timeout 30m $(SCORE_FLAGS) $(if $(CARDS),-csv "$(CURDIR)/$(CARDS)/$@.csv")
PARTS := score-Caches score-Others $(PAST)
TWO_AT_ONCE = xargs -n 1 -P 2 $(MAKE) --no-print-directory

validation: ## run real clients and a real server on loopback beside the simulation, for 40 s, into plots/validation*
	rm -rf .cache/validation
	go run ./experiments/validation -o .cache/validation
	cp .cache/validation/* plots/

peers: ## run the suites on published libraries
	go -C $(PEERS) test ./...
	echo $(PAST) | $(TWO_AT_ONCE)

peer: ## show what the suites find in one library, such as NAME=theine
	$(MAKE) score $(PAST) SCORE_FLAGS="-full -v -run '/^$(NAME)'"

scorecard: ## regenerate plots/scorecard.csv, in about eight minutes on two idle cores
	rm -rf .cache/cards && mkdir -p .cache/cards
	echo $(PARTS) | $(TWO_AT_ONCE) SCORE_FLAGS=-full CARDS=.cache/cards
	awk 'NR == 1 || FNR > 1' $(PARTS:%=.cache/cards/%.csv) > plots/scorecard.csv

score:
	$(SCORE)

score-Caches score-Others:
	$(SCORE) -run $(@:score-%=Test%)

score-%:
	mkdir -p .cache
	cp $(PEERS)/go.sum .cache/past$*.sum
	cat $(PEERS)/go.mod $(PEERS)/scorecard/past/$*.txt > .cache/past$*.mod
	GOFLAGS="$$GOFLAGS -tags=past,past$* -mod=mod -modfile=$(CURDIR)/.cache/past$*.mod" $(SCORE) -past

classify: $(if $(POSTGRES_BIN),,.cache/postgres/bin/initdb) ## find the isolation level of published stores, and of a throwaway PostgreSQL and MariaDB
	POSTGRES_BIN="$(or $(POSTGRES_BIN),$(CURDIR)/.cache/postgres/bin)" $(PEERS)/with-postgres $(PEERS)/with-mariadb go -C $(PEERS) test ./stores -v -count 1 -timeout 30m

.cache/postgres/bin/initdb:
	$(call conda-forge,.cache/postgres,postgresql)

redis: $(if $(shell command -v redis-server),,.cache/redis/bin/redis-server) ## check right and wrong limiters and caches on a throwaway Redis
	go -C $(PEERS) test ./redis -v -count 1

.cache/redis/bin/redis-server:
	$(call conda-forge,.cache/redis,redis-server)

bench: ## run the benchmarks behind docs/performance.md, for about ten minutes, and write our leads to plots/speed.csv
	mkdir -p .cache
	{ go test -p 1 ./impl/... -run '^$$' -bench . -benchtime 300ms && \
		go -C $(PEERS) run ./cachebench -o ../../plots && go -C $(PEERS) run ./cachebench -policy sieve -peers "otter|phuslu" -o ../../plots && \
		go -C $(PEERS) run ./storebench && \
		go -C $(PEERS) test -p 1 ./... -run '^$$' -bench . -benchtime 300ms && echo finished; } | tee .cache/bench.txt
	tail -n 1 .cache/bench.txt | grep -q finished
	go -C $(PEERS) run ./leads < .cache/bench.txt > plots/speed.csv

bughunt: ## time each engine on each seeded fault, for about 40 minutes, into plots/bughunt*
	rm -rf .cache/bughunt
	go run ./experiments/bughunt -o .cache/bughunt -trials 3 -limit 10s
	go run ./experiments/bughunt -o .cache/bughunt -content -engines suite,native -trials 1
	go run ./experiments/bughunt -o .cache/bughunt -races -engines suite,interleave -trials 1 -limit 2s
	cp .cache/bughunt/* plots/

dist: ## build a release archive in dist/ for each of PLATFORMS, such as "linux/amd64 darwin/arm64"; by default this machine's
	@for platform in $(PLATFORMS); do \
		name=stormproof-$(VERSION)-$${platform%/*}-$${platform#*/} && rm -rf "dist/$$name" && mkdir -p "dist/$$name" && \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -buildvcs=auto -trimpath -ldflags '-s -w' -o "dist/$$name/" ./cmd/stormproof && \
		cp -R README.md LICENSE docs examples slurm "dist/$$name" && rm -rf "dist/$$name/examples/__pycache__" && \
		tar -C dist -czf "dist/$$name.tar.gz" "$$name" && rm -r "dist/$$name" && echo "dist/$$name.tar.gz" || exit 1; \
	done

notebooks: $(NOTEBOOK_ENV)/bin/jupyter ## install Jupyter with micromamba, mamba or conda, and execute the notebooks
	$(NBCONVERT) --execute --ExecutePreprocessor.record_timing=False
	$(NBCONVERT) --CoalesceStreamsPreprocessor.enabled=True

$(NOTEBOOK_ENV)/bin/jupyter:
	$(call conda-forge,$(NOTEBOOK_ENV),nbconvert ipykernel)

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile
