PYTHON ?= python3
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --constraint envs/pins.txt --editable

.PHONY: run test lint acceptance gpu pins

run: .venv/for-running
	$(BIN)/sedlib run

test: .venv/for-testing
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/for-testing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

# The long checks; docs/development.md says what each needs.
acceptance: .venv/for-testing
	$(BIN)/pytest -m acceptance --capture=no -rs

# It installs nothing, so that a GPU machine's own Python will do.
gpu:
	$(firstword $(wildcard $(BIN)/python) $(PYTHON)) benchmarks/gpu.py

pins:
	$(BIN)/pip freeze --all --exclude-editable --exclude pip | sed 's/+cpu$$//' > envs/pins.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/for-running: pyproject.toml envs/pins.txt | $(BIN)/pip
	$(INSTALL) '.[official]'
	touch $@

.venv/for-testing: pyproject.toml envs/pins.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	touch $@ .venv/for-running
