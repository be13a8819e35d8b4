PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: run test test-all lint install chromium

run: .venv/runnable
	$(BIN)/erlink serve

test: install chromium
	$(PYTEST) -m "not slow"

test-all: install chromium
	$(PYTEST)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deptry .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: EXTRAS := [dev]
.venv/installed .venv/runnable: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.$(EXTRAS)'
	@# On every core, unlike pip. A few files that libraries ship but never import do not compile.
	$(BIN)/python -m compileall -qq -j 0 .venv/lib erl_core 2>/dev/null || true
	touch .venv/runnable $@

# The browser tests use a Chromium on PATH, or else Playwright's own.
chromium: install
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get update -qq && apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium \
	|| { echo "The browser tests need Chromium. Install it, for example with 'sudo apt-get install chromium'."; exit 1; }
