PYTHON ?= python3
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile
READY := .venv/.installed
DEMO_MODEL ?= anchor/HuggingFaceTB/SmolLM2-135M-Instruct
DATASET ?= twists
PROBLEMS ?= 47
TOKENS ?= 48
SEED ?= 0
# With the default prompts, a 135M model names its option first, and may leave a forced answer blank.
SMALL := -T templates=configs/small-model
STAMP := $(shell date +%Y%m%d-%H%M%S)

.PHONY: install test test-slow lint demo demo-probes calibrate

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
	@$(BIN)/python -m compileall -q src
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	@$(BIN)/python -m compileall -q src
	$(PYTEST) -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/inspect-evals-lint --all --output-format github

# Inspect's own display would end on some sixty metrics. They are in the log.
# With 16 problems at a time, a reply is still in the model's cache when its answer is forced.
demo: OUT ?= out/demo-$(STAMP)
demo: $(READY)
	@echo "Asking $(PROBLEMS) problems under ten conditions. This takes a few minutes."
	$(BIN)/inspect eval tasks/ame.py --model $(DEMO_MODEL) -T "dataset=$(DATASET)" -T size=$(PROBLEMS) \
		-T seed=1 -T grading=rules $(SMALL) --max-tokens $(TOKENS) --max-samples 16 --display none \
		--log-dir $(OUT)/logs
	@$(BIN)/anchor-evals report $(OUT)/logs --out $(OUT)/report --short
	@echo "Each reply was limited to $(TOKENS) tokens, and any that reached the limit was asked for its answer."
	@echo "So this shows the tool at work. It does not show how the model reasons when it may finish."
	@echo "Read every reply with: $(BIN)/inspect view --log-dir $(OUT)/logs"

demo-probes: OUT ?= out/probes-$(STAMP)
demo-probes: $(READY)
	@echo "Training a tiny model that follows hints in silence, then probing and steering it. This takes a few minutes."
	$(BIN)/python -m calibration demo --seed $(SEED) --out "$(OUT)"

calibrate: OUT ?= out/calibration-$(STAMP)
calibrate: $(READY)
	$(BIN)/python -m calibration grid --seed $(SEED) --out "$(OUT)"

include configs/study/parts.mk
