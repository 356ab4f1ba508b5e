PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test bench

run: .venv/run.done
	$(BIN)/turnkeep $(ARGS)

test: .venv/test.done
	$(BIN)/python -m tests.support.prepare
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

# DATA is a folder of labelled sets. ARGS names the benchmarks to run; all by default.
DATA ?= $(wildcard ../shared/data/recall)
bench: .venv/bench.done
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.done: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Turnkeep into .venv. The first time takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/%.done: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	@touch $@
