PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -n 2 --dist worksteal -rs

.PHONY: demo test test-all lint compare notebook bench

demo: .venv/has-core
	$(BIN)/cpmodel solve instances/sample.txt --show

test: .venv/has-test
	$(PYTEST) -m "not slow"

test-all: test .venv/has-test-all
	$(PYTEST) -m slow

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# A second call resumes from runs.csv; delete that file to measure afresh.
compare: .venv/has-plot
	$(BIN)/cpmodel compare instances --time-limit 1 --repeat 3 --out runs.csv \
		--engine cpsat --engine backtracking --engine backtracking-diagonal --engine matching
	$(BIN)/cpmodel report runs.csv --out report.html

notebook: .venv/has-notebook
	$(BIN)/jupyter lab notebooks

bench: .venv/has-notebook
	$(BIN)/python notebooks/refresh.py notebooks/4-peers.ipynb
	$(BIN)/python notebooks/benchmarks/targets.py

VERSIONS := Python 3.11 to 3.14 work; choose one as in: make PYTHON=python3.14
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This Python is too old. $(VERSIONS)")'
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info >= (3, 15) and "OR-Tools has no wheel for Python 3.15 or later. $(VERSIONS)")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

# One stamp for each extra, so that a target installs only what it needs. Compiling every module
# of every dependency would take most of the time, so Python compiles those that get imported.
# For that it must be allowed to keep its bytecode.
unexport PYTHONDONTWRITEBYTECODE
.venv/has-%: pyproject.toml cpmodel/__init__.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".$(if $(filter-out core,$*),[$*])"
	touch $@
