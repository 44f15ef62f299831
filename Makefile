PYTHON ?= python3
BIN := .venv/bin
PARALLEL := -n 4 --dist worksteal
DRIVER := .venv/installed-postgresql
TOO_OLD := Python 3.11 or later is needed. Name one, as in: make run PYTHON=python3.13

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

.venv/installed: requirements.txt
	@test -x $(BIN)/pip || $(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("$(TOO_OLD)")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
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
