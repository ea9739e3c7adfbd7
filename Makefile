PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run install test lint format bench pin

# Serve every preset on this computer. Options go in ARGS: make run ARGS="--port 9000"
run: .venv/.running
	$(BIN)/mouselab serve $(ARGS)

# Everything, with the development tools. Without Node, the accessibility tests skip.
install: .venv/.developing $(if $(shell command -v npm),node_modules/.installed)

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -rs $(ARGS)

lint: .venv/.developing node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --no-install biome ci .
	npx --no-install tsc

format: .venv/.developing node_modules/.installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	npx --no-install biome check --write .

bench: .venv/.developing
	$(BIN)/python -m benchmarks $(ARGS)

# Record the versions in .venv as the ones to install.
pin:
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.running: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time takes a minute or two."
	$(PIP) --editable .
	@touch $@

.venv/.developing: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with the development tools."
	$(PIP) --editable '.[dev,postgres,cluster]'
	@touch $@ .venv/.running

node_modules/.installed: package.json
	npm install --no-audit --no-fund
	@touch $@
