# Each target does its own set-up. `make help` lists them.
MAKEFLAGS += --no-print-directory
VENV := build/venv
DASHBOARD := services/pqlab/src/pqlab/dashboard
FUZZ_TARGETS ?= zone rrfrag qbf parity sl-dnssec mtl channel pcap experiment
FUZZ_SECONDS ?= 600
sources = $(shell find $(1) \( -name target -o -name node_modules \) -prune -o -type f -print)

.PHONY: help demo build check test test-kubernetes lint format docs bench findings fuzz dist kind kind-down clean pqdns coredns dashboard test-tools
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]*:.*## / { printf "%-18s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: build ## Compare algorithms and deliveries on a real signed hierarchy
	@scripts/demo.sh

build: pqdns coredns build/bin/pqlab dashboard ## Build build/bin/pqlab, build/bin/pqdns and the dashboard

check: lint ## Run the linters and the quick tests
	@scripts/check.sh

test: lint ## Run the linters, and the tests; those on a private cluster need root
	@scripts/test.sh

test-kubernetes: build test-tools ## Run all the cluster tests, compiling inside the images
	@scripts/test-kubernetes.sh

lint: build test-tools ## Run the formatters' checks, the linters and the type checkers
	@scripts/lint.sh

format: build test-tools ## Format all code
	@scripts/lint.sh --fix

docs: build/bin/pqlab ## Build the manual as a web site, in build/site
	@scripts/build-pqlab.sh dev
	@$(VENV)/bin/mkdocs build --strict

bench: build test-tools ## Measure speed; needs a quiet machine
	@scripts/setup.sh bench
	@missed=0; for bench in latency stock_resolvers daemons client shaper local_testbeds population store dashboard signing assess papers scaling soak; do \
	  echo "== $$bench"; $(VENV)/bin/python bench/$$bench.py || missed=1; \
	done; \
	echo "== kubernetes_testbeds"; \
	scripts/kubernetes/with-cluster.sh --prebuilt $(VENV)/bin/python bench/kubernetes_testbeds.py || missed=1; \
	exit $$missed

findings: build ## Write the findings' tables from the kept figures; RUN="all" measures them first
	@$(VENV)/bin/python -m findings --run $(RUN)

fuzz: build/bin/pqdns build/bin/pqlab ## Fuzz each parser for FUZZ_SECONDS (600) of CPU time
	@scripts/fuzz/build.sh
	@printf '%s\n' $(FUZZ_TARGETS) | xargs -P "$$(nproc)" -I {} scripts/fuzz/run.sh {} $(FUZZ_SECONDS)

dist: build test-tools ## Put the wheel and the Helm charts into build/dist
	@scripts/dist.sh

kind: ## Run the whole platform on a kind cluster; needs only Docker or Podman
	@scripts/kind.sh up

kind-down: ## Delete that cluster, with its runs
	@scripts/kind.sh down

clean: ## Remove this checkout's build; the build cache stays
	rm -rf build dashboard/node_modules $(DASHBOARD)

pqdns: build/bin/pqdns
build/bin/pqdns: $(call sources,services/pqdns) scripts/liboqs.sh
	@scripts/setup.sh build
	@scripts/build-pqdns.sh

coredns: build/bin/pqlab-coredns
build/bin/pqlab-coredns: $(call sources,services/coredns)
	@scripts/setup.sh build
	@scripts/build-coredns.sh

build/bin/pqlab: pyproject.toml constraints.txt
	@scripts/setup.sh build
	@scripts/build-pqlab.sh

dashboard: $(DASHBOARD)/index.html
$(DASHBOARD)/index.html: $(call sources,dashboard)
	@scripts/setup.sh build
	@scripts/build-dashboard.sh

test-tools: build/bin/pqlab
	@scripts/setup.sh build test
	@scripts/build-pqlab.sh dev
