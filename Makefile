PYTHON ?= python3
TREEBANK ?= ../shared/treebanks/dev/it_isdt.conllu
CORPUS ?= $(wildcard $(foreach name,vit partut isdt_part postwita_part,../shared/treebanks/train/it_$(name).conllu))
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

# On Linux, PyPI's torch brings 5 GB of CUDA. With no NVIDIA card, torch alone comes from this index instead.
# An empty value turns that off.
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
TORCH_VERSION = $(shell sed -n 's/^torch==//p' constraints.txt)
PCI_DEVICES ?= /sys/bus/pci/devices
# The PCI vendor id shows a card that has no driver yet, and nvidia-smi shows one under WSL.
HAS_NVIDIA_CARD = grep -qsx 0x10de $(PCI_DEVICES)/*/vendor || nvidia-smi -L >/dev/null 2>&1
HAS_TORCH = $(BIN)/pip list --disable-pip-version-check --format freeze | grep -Ex 'torch==$(TORCH_VERSION)(\+.*)?' >/dev/null

define install_cpu_torch
if [ -n "$(TORCH_CPU_INDEX)" ] && [ "$$(uname -s)" = Linux ] && ! { $(HAS_NVIDIA_CARD) || $(HAS_TORCH); }; then \
  echo "There is no NVIDIA card, so taking the CPU build of torch"; \
  $(PIP) --no-deps --only-binary :all: --index-url "$(TORCH_CPU_INDEX)" --retries 1 --timeout 5 \
    'torch==$(TORCH_VERSION)+cpu' 2>.venv/cpu-torch.log \
  || echo "The CPU build is not available (see .venv/cpu-torch.log), so torch comes from the usual index"; \
fi
endef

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
	$(BIN)/python -m bench.speed $(TREEBANK) $(addprefix --corpus ,$(CORPUS)) $(ARGS)

soak: venv
	$(BIN)/python -m bench.soak $(TREEBANK) $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/serve.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv"
	@$(install_cpu_torch)
	$(PIP) --editable .
	@touch $@

.venv/all.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with the extras"
	@$(install_cpu_torch)
	$(PIP) --editable '.[train,ray,spacy,dev]'
	@touch $@ .venv/serve.stamp
