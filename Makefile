VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
PARALLEL := -n 4 --dist worksteal
DRIVER := .venv/installed-postgresql
IS_VERSION := -c 'import sys; sys.exit(not sys.version.startswith("$(VERSION)."))'
NO_PYTHON := Python $(VERSION) is needed. Install it, or name it, as in: make run PYTHON=/path/to/python$(VERSION)

.PHONY: run worker test test-slow test-postgresql lint

run: .venv/installed $(if $(DATABASE_URL),$(DRIVER))
	@exec $(BIN)/python manage.py start $(ARGS)

worker: $(DRIVER)
	@exec $(BIN)/python manage.py worker $(ARGS)

test: .venv/installed-tests
	$(BIN)/python -m pytest $(PARALLEL) -m "not slow" $(ARGS)

test-slow: .venv/installed-tests
	$(BIN)/python -m pytest $(PARALLEL) -m slow $(ARGS)

# The whole suite on a throwaway PostgreSQL server, with the tests of several machines.
test-postgresql: .venv/installed-tests $(DRIVER)
	$(BIN)/python -m tests.support.postgres $(PARALLEL) $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# An environment of another Python version is replaced.
.venv/installed: requirements.txt .python-version
	@if ! { test -x $(BIN)/pip && $(BIN)/python $(IS_VERSION); }; then \
		$(PYTHON) $(IS_VERSION) || { echo "$(NO_PYTHON)" >&2; exit 1; }; \
		$(PYTHON) -m venv --clear .venv; \
	fi
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/python -m compileall -q crawladmin fetcher
	@touch $@

$(DRIVER): .venv/installed requirements-postgresql.txt
	$(BIN)/pip install --quiet -r requirements-postgresql.txt
	@touch $@

.venv/installed-tests: .venv/installed tests/requirements.txt
	$(BIN)/pip install --quiet -r tests/requirements.txt
	@touch $@

.venv/installed-lint: .venv/installed-tests .ci/requirements.txt
	$(BIN)/pip install --quiet -r .ci/requirements.txt
	@touch $@
