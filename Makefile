PYTHON ?= python3
CORES ?= all
VENV := .venv/bin

# Containers often set this, and every job would then compile the sources anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint test-install test-floors test-conda test-slurm accuracy bench

run: .venv/installed  ## Build the demo
	$(VENV)/snakemake --cores $(CORES)
	@echo "The report: $(CURDIR)/results/report.html"

test: .venv/installed-dev  ## Needs nothing beside the checkout
	$(VENV)/pytest --numprocesses auto --maxprocesses 8 --dist loadscope

lint: .venv/installed-dev
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	$(VENV)/lint-imports
	$(VENV)/snakefmt --check Snakefile workflow/rules
	$(VENV)/snakemake --lint

test-install: .venv/installed-dev  ## From a wheel and from a git URL. Needs PyPI.
	$(VENV)/pytest tests/system/install.py

test-floors: .venv/installed-dev  ## With the oldest libraries that pyproject.toml admits. Needs PyPI.
	$(VENV)/pytest tests/system/floors.py

test-conda: .venv/installed-dev  ## Needs conda on PATH
	$(VENV)/pytest tests/system/conda.py

test-slurm: .venv/installed-dev  ## Needs a Slurm cluster that sees this folder
	$(VENV)/pytest tests/system/slurm.py --basetemp results/slurm-test

accuracy: .venv/installed-dev  ## Needs the real datasets in PIXLABEL_DATA
	$(VENV)/pytest tests/system/accuracy.py

bench: .venv/installed-dev  ## Needs the real datasets in PIXLABEL_DATA
	$(VENV)/python -m benchmarks $(BENCH)

.venv/installed: pyproject.toml
	test -x $(VENV)/pip || $(PYTHON) -m venv .venv
	$(VENV)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	test -x $(VENV)/pip || $(PYTHON) -m venv .venv
	$(VENV)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
