PYTHON ?= python$(file < .python-version)
BIN := .venv/bin
# The install is editable; only these need it to be done again.
BUILD_INPUTS := CMakeLists.txt package.xml pyproject.toml requirements.txt setup.cfg setup.py \
	$(wildcard action/* cmake/* launch/*.py msg/* resource/bin/*)

.PHONY: demo test test-slow lint

demo: .venv/installed
	$(BIN)/girsdf demo

test: .venv/installed-dev
	$(BIN)/pytest -m 'not slow' --ignore test/training --numprocesses logical --maxprocesses 4

# One at a time, since many of these tests run in real time.
test-slow: .venv/installed-train
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-dev: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev]'
	touch .venv/installed $@

.venv/installed-train: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev,train]'
	touch .venv/installed .venv/installed-dev $@
