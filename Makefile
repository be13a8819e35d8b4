PYTHON ?= python3
BIN := .venv/bin
# A third process fills the time in which a test waits for its browser. Jobs run at a niceness of 10, and must not starve.
PYTEST := nice -n 9 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder
PACKAGES = --quiet --constraint constraints.txt --editable '.$(EXTRAS)'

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
ifdef WITH_UV
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --python $(BIN)/python $(PACKAGES)
else
	$(BIN)/python -m pip install --no-compile $(PACKAGES)
	@# On every core, unlike pip. A few files that libraries ship but never import do not compile.
	$(BIN)/python -m compileall -qq -j 0 .venv/lib erl_core 2>/dev/null || true
endif
	touch .venv/runnable $@

# The browser tests use a Chromium on PATH, or else Playwright's own.
chromium: install
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get update -qq && apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium \
	|| { echo "The browser tests need Chromium. Install it, for example with 'sudo apt-get install chromium'."; exit 1; }
