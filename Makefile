PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint compare notebook bench

demo: .venv/has-core
	$(BIN)/cpmodel solve instances/sample.txt --show

# The tests start hundreds of interpreters, and many wait on them; so compile once, and overbook.
test: .venv/has-test
	$(BIN)/python -m compileall -q cpmodel
	$(BIN)/python -m pytest -n 3 --dist worksteal -rs

lint: .venv/has-test .venv/has-lint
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

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

# One stamp for each extra, so that a target installs only what it needs. Compiling every module
# of every dependency would take most of the time, so Python compiles those that get imported.
# For that it must be allowed to keep its bytecode.
unexport PYTHONDONTWRITEBYTECODE
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".$(if $(filter-out core,$*),[$*])"
	touch $@
