PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo demo-repair demo-heal test lint models clean

demo: $(VENV)/.installed
	$(BIN)/python example_project/demo.py

demo-repair: $(VENV)/.installed
	$(BIN)/python example_project/demo.py repair

demo-heal: $(VENV)/.installed
	$(BIN)/python example_project/demo.py heal

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest -n 2 --dist loadfile -rs

lint: $(VENV)/.installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# MODELS="article product" rebuilds only those.
models: $(VENV)/.installed
	$(if $(EXAMPLES),,$(error name the folder of examples: make models EXAMPLES=folder))
	PYTHONHASHSEED=0 $(BIN)/python -m scrapy_srv.builtin.recipes "$(EXAMPLES)" $(MODELS)

clean:
	rm -rf $(VENV) example_project/output example_project/plaingoods/models

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[test,lint]"
	touch $@ $(VENV)/.installed
