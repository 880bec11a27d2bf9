# Needs only Python 3.11 and make, and installs into .venv. `make ui` also needs Node.js.

PYTHON ?= $(firstword $(foreach name,python3.11 python3,$(shell $(name) -V >/dev/null 2>&1 && echo $(name))))
VENV := .venv
EXTRAS := .venv-extras
BIN := $(VENV)/bin
UV := $(BIN)/uv
UV_VERSION := 0.14.0
WWW := airflow_plugin/www
NPM := PATH="$(CURDIR)/$(BIN):$$PATH" npm --prefix $(WWW)

.PHONY: help demo test test-celery test-access test-with lint ui ui-lint check-install constraints

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

demo: $(VENV)/installed-demo ## Run the example shop in Airflow; takes ARGS="--port 8081"
	@exec $(BIN)/lineal demo $(ARGS)

test: $(VENV)/installed-dev ## Run the tests; takes ARGS="tests/demo"
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

test-celery: $(EXTRAS)/installed ## Test two Celery workers and two API servers on PostgreSQL; needs redis-server
	$(EXTRAS)/bin/pytest tests/operations/celery/stack.py $(ARGS)

test-access: $(EXTRAS)/installed ## Walk the routes under the FAB auth manager too, and fuzz them
	$(EXTRAS)/bin/pytest tests/access/test_in_airflow.py tests/access/fuzzing.py $(ARGS)

test-with: $(UV) ## Test on another release; takes RELEASE=apache-airflow==3.2.2 or dbt-core==1.8.10
	UV="$(CURDIR)/$(UV)" PYTHON="$(CURDIR)/$(BIN)/python" bash .ci/test-with "$(RELEASE)" $(ARGS)

lint: $(VENV)/installed-dev ## Check the Python's style, types and import directions
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ui: $(VENV)/installed-dev $(WWW)/node_modules/.package-lock.json ## Rebuild the tab's API types and bundle
	$(NPM) run types
	$(NPM) run build

ui-lint: $(WWW)/node_modules/.package-lock.json ## Check the tab's style and types, and run its unit tests
	$(NPM) run lint
	$(NPM) run typecheck
	$(NPM) test

check-install: $(UV) ## Check the demo of the last commit, installed from a wheel and from a git URL
	UV="$(CURDIR)/$(UV)" PYTHON="$(CURDIR)/$(BIN)/python" bash .ci/check-install

constraints: $(UV) ## Pin new dependencies in constraints.txt; ARGS=--upgrade moves every pin
	$(UV) pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

$(UV):
	@$(or $(PYTHON),false) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
		{ echo "Lineal needs Python 3.11 to 3.14. Name one: make PYTHON=/path/to/python3.11" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)

$(VENV)/installed-%: pyproject.toml constraints.txt | $(UV)
	$(UV) pip install --python $(VENV) --compile-bytecode --constraint constraints.txt --editable ".[$*]"
	@touch $@

$(EXTRAS)/installed: pyproject.toml constraints.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python $(EXTRAS)
	$(UV) pip install --python $(EXTRAS) --compile-bytecode --constraint constraints.txt --editable ".[dev]" \
		apache-airflow-providers-celery "celery[redis]" statsd apache-airflow-providers-fab schemathesis
	@touch $@

$(WWW)/node_modules/.package-lock.json: $(WWW)/package-lock.json
	$(NPM) ci --no-audit --no-fund
