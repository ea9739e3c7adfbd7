PYTHON ?= python3
BIN := .venv/bin
# Building numba from its source takes long, and a compiler that few have.
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary --only-binary numba,llvmlite
EVERYTHING := '.[dev,postgres,cluster]'
# The workers use every core already, so the idle threads of linear algebra would only slow them.
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -rs
# Tests and benchmarks start hundreds of Pythons, which must not each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

# The pinned versions are not built for every computer, an Intel Mac for one. Earlier ones may be.
define pip_install
@$(PIP) --constraint constraints.txt --editable $(1) || { \
  echo "The pinned versions could not be installed. Trying the newest that are built for this computer."; \
  $(PIP) --editable $(1); } || { \
  echo "Nothing could be installed for $$($(BIN)/python -V) on $$(uname -sm). If the network works, a package is"; \
  echo "not built for this Python yet. Use an earlier one: rm -r .venv && make run PYTHON=python3.12"; exit 1; }
endef

.PHONY: run install test test-fast lint format bench pin

# Serve every preset on this computer. Options go in ARGS: make run ARGS="--port 9000"
run: .venv/.running
	$(BIN)/mouselab serve $(ARGS)

# Everything, with the development tools. Without Node, the accessibility tests skip.
install: .venv/.developing $(if $(shell command -v npm),node_modules/.installed)

test: install
	$(PYTEST) $(ARGS)

test-fast: .venv/.developing
	$(PYTEST) -m "not browser and not postgres and not long" $(ARGS)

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
	$(call pip_install,.)
	@touch $@

.venv/.developing: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with the development tools."
	$(call pip_install,$(EVERYTHING))
	@touch $@ .venv/.running

node_modules/.installed: package.json
	npm install --no-audit --no-fund
	@touch $@
