PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
DEMO_MODEL ?= anchor/HuggingFaceTB/SmolLM2-135M-Instruct
DATASET ?= twists
PROBLEMS ?= 24
PROBE_QUESTIONS ?= 188
# With the default prompts, a 135M model rambles past the token limit or names its option before it reasons.
SMALL := -T templates=configs/small-model
STAMP := $(shell date +%Y%m%d-%H%M%S)

.PHONY: install test lint demo demo-probes

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	@# Only some tests import it. In site-packages, Inspect would load it as a plugin in every run.
	$(BIN)/python -m pip install --quiet -c constraints.txt --no-deps --upgrade --target .venv/inspect-evals inspect-evals
	@# It caps NumPy below our pin, but works with it.
	$(BIN)/python -m pip install --quiet -c constraints.txt --no-deps mistral-common
	touch $@

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/inspect-evals-lint --all --output-format github

demo: OUT ?= out/demo-$(STAMP)
demo: $(READY)
	$(BIN)/inspect eval tasks/ame.py --model $(DEMO_MODEL) -T "dataset=$(DATASET)" -T grading=rules \
		$(SMALL) --limit $(PROBLEMS) --max-tokens 320 --log-dir $(OUT)/logs
	$(BIN)/anchor-evals report $(OUT)/logs --out $(OUT)/report
	@echo "Read every reply with: $(BIN)/inspect view --log-dir $(OUT)/logs"

demo-probes: OUT ?= out/probes-$(STAMP)
demo-probes: $(READY)
	$(BIN)/inspect eval tasks/activations.py --model $(DEMO_MODEL) -T "dataset=$(DATASET)" \
		-T size=$(PROBE_QUESTIONS) -T rerun=false -T store=$(OUT)/store $(SMALL) --max-tokens 96 --log-dir $(OUT)/logs
	$(BIN)/anchor-evals probe train $(OUT)/store --out $(OUT)/probes
	$(BIN)/anchor-evals report $(OUT)/logs $(OUT)/probes --out $(OUT)/report
