PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo docs gpu-check test lint

install: $(VENV)/.installed

# The second pip call matters on Python 3.12 and later, where MMPose's own requirements fail.
$(VENV)/.installed: pyproject.toml setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --editable ".[dev]"
	$(BIN)/pip install --no-deps mmpose==1.3.2
	touch $@

demo: install
	$(BIN)/cjl demo --out demo

docs: install
	$(BIN)/python tools/make_api_reference.py

# OPTIONS go to the script, such as OPTIONS="--steps 1000".
gpu-check: install
	$(BIN)/python tools/gpu_check.py $(OPTIONS)

# A process a core is faster than threads: much of the time goes to starting programs.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
