PYTHON ?= python3
TREEBANK ?= ../shared/treebanks/dev/it_isdt.conllu
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: serve venv test tools test-long lint openapi peers bench soak

serve: .venv/serve.stamp
	exec $(BIN)/fronda serve

venv: .venv/all.stamp

test: lint tools
	$(BIN)/pytest --numprocesses 2 --dist loadfile

tools:
	tests/tools.sh

test-long: venv
	$(BIN)/pytest --numprocesses 2 -m long

lint: venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

openapi: venv
	$(BIN)/python -m fronda.api.app > openapi/openapi.json

peers:
	micromamba create --yes --prefix $(CURDIR)/.peers --channel conda-forge 'llama.cpp=*=cpu*' spacy-model-it_core_news_md click

bench: venv
	$(PIP) --editable '.[bench]'
	$(BIN)/python -m bench.speed $(TREEBANK) $(ARGS)

soak: venv
	$(BIN)/python -m bench.soak $(TREEBANK) $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/serve.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv"
	$(PIP) --editable .
	@touch $@

.venv/all.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with the extras"
	$(PIP) --editable '.[train,ray,dev]'
	@touch $@ .venv/serve.stamp
