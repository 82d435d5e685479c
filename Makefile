PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint benchmark

demo: $(VENV)/ready
	$(BIN)/copista demo

test: $(VENV)/ready
	$(BIN)/pytest --numprocesses 2

# Takes hours, and needs a quiet machine. YARDSTICK is the folder that holds judge.py.
benchmark: $(VENV)/ready
	@test -f "$(YARDSTICK)/judge.py" || { echo "Give the judge's folder: make benchmark YARDSTICK=path"; exit 2; }
	$(BIN)/pip install --quiet --no-deps presc==0.4.0
	$(BIN)/pip install --quiet confuse pyyaml seaborn
	$(BIN)/python tests/benchmarks/trials.py "$(YARDSTICK)" runs/benchmark
	$(BIN)/python tests/benchmarks/curves.py "$(YARDSTICK)" runs/benchmark/curves
	$(BIN)/python tests/benchmarks/scale.py

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# torch goes first, at the release that the figures were taken with.
$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[all,dev]"
	touch $@
