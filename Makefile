PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TORCH := $(shell grep '^torch==' requirements.txt)
export ORT_DISABLE_TELEMETRY := 1

.PHONY: run test test-live lint install lock cpu-torch

run: $(VENV)/installed
	$(BIN)/research serve

test: $(VENV)/installed-dev
	$(BIN)/pytest

test-live: $(VENV)/installed-dev
	RESEARCH_LIVE=1 $(BIN)/pytest --confcutdir tests/live tests/live

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

# On Linux, PyPI's PyTorch brings gigabytes of CUDA. Take the CPU build from pip's own sources, or else from PyTorch's.
cpu-torch: | $(BIN)/pip
ifeq ($(shell uname),Linux)
	$(BIN)/pip install --quiet --no-deps '$(TORCH)+cpu' 2>/dev/null || \
		$(BIN)/pip install --no-deps --index-url https://download.pytorch.org/whl/cpu '$(TORCH)+cpu'
endif

$(VENV)/installed: requirements.txt pyproject.toml
	$(MAKE) cpu-torch
	$(BIN)/pip install -r requirements.txt
	$(BIN)/pip install --no-deps -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

# Pins the newest versions that pyproject.toml allows, but for PyTorch, whose pin you change by hand.
FREEZE := .lock/bin/pip freeze --exclude research-assistant | sed -e 's/+cpu$$//' \
	-e '/^uvloop/s/$$/; sys_platform != "win32"/' -e '/^pyseccomp/s/$$/; sys_platform == "linux"/'
lock:
	rm -rf .lock
	$(MAKE) cpu-torch VENV=.lock
	.lock/bin/pip install . pytest
	$(FREEZE) > requirements.txt
	.lock/bin/pip install '.[dev]'
	$(FREEZE) | grep -vxFf requirements.txt > requirements-dev.txt
	rm -rf .lock
