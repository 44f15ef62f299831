PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/installed
	@exec $(BIN)/python manage.py start $(ARGS)

test: .venv/installed-tests
	$(BIN)/python -m pytest -n 4 --dist worksteal $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	@touch $@

.venv/installed-tests: .venv/installed tests/requirements.txt
	$(BIN)/pip install --quiet -r tests/requirements.txt
	@touch $@

.venv/installed-lint: .venv/installed-tests .ci/requirements.txt
	$(BIN)/pip install --quiet -r .ci/requirements.txt
	@touch $@
