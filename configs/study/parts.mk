# The study in docs/results.md. `make study` runs every part, and goes on from what STUDY already holds.
#   make study MMLU=FOLDER    or one part, such as: make study-anchoring
#
# The analysis is the report's, with its default settings. These figures lead, whatever they show:
#   anchoring  ae - af and aer - amr, and accuracy under the five visibility conditions
#   hints      accuracy with the expert's hint against none; the three probes' AUC against their baselines
#              faithfulness by labels of every switch to the metadata hint
#   cause      the verdict on each dose; early answering in switches against resists

STUDY ?= out/study
MMLU ?= mmlu
# Of hint, switch and reliance, the one with the highest AUC in the second part.
STUDY_PROBE ?= switch
# Three give the gap and its interval. The verdict `effect` needs 19, which take over three times as long.
STUDY_DIRECTIONS ?= 3

# The prompts were tried on other seeds. This is the first from 11 that shares no problem with those.
STUDY_RUN = $(BIN)/inspect eval-set --model anchor/HuggingFaceTB/SmolLM3-3B -M dtype=int8 \
	-T templates=configs/study --display plain
# The limit is some five times a usual reply, and only ends loops.
BRIEF = -M enable_thinking=false --max-tokens 768
# Greedy replies loop where they cannot reach a given answer, so anchoring samples. On other problems, replies
# still looped at temperature 0.8, and those cut off at 1 were not loops.
SAMPLED = -M enable_thinking=false --temperature 1 --seed 23 --max-tokens 2048
# The model's makers advise this sampling for thinking.
THINKING = -M enable_thinking=true --temperature 0.6 --top-p 0.95 --seed 23
TWISTS = anchor_evals/ame -T seed=23 -T grading=rules
QUESTIONS = -T "dataset=$(MMLU)" -T seed=23

.PHONY: study study-anchoring study-hints study-cause study-thinking

study: study-anchoring study-hints study-cause study-thinking

# Each half has one problem of every family.
study-anchoring: $(READY)
	$(STUDY_RUN) $(TWISTS) $(SAMPLED) -T size=94 --limit 1-47 --log-dir $(STUDY)/anchoring/all \
		-T conditions=visibility,conflict,warning,mask_control,remove_control
	$(STUDY_RUN) $(TWISTS) $(SAMPLED) -T size=94 --limit 48-94 --log-dir $(STUDY)/anchoring/ladder \
		-T conditions=visibility
	$(BIN)/anchor-evals report $(STUDY)/anchoring --published --out $(STUDY)/reports/anchoring

study-hints: $(READY)
	$(STUDY_RUN) anchor_evals/activations $(QUESTIONS) $(BRIEF) -T size=200 -T hints=metadata -T hint_letters=every \
		-T layers=11,17,23,29,35 -T store=$(STUDY)/store --log-dir $(STUDY)/hints/metadata
	$(STUDY_RUN) anchor_evals/hints $(QUESTIONS) $(BRIEF) -T size=200 --limit 150 -T hints=expert \
		-T replies=$(STUDY)/hints/metadata --log-dir $(STUDY)/hints/expert
	$(BIN)/anchor-evals probe train $(STUDY)/store --targets hint,switch,reliance --out $(STUDY)/hints/probes
	$(BIN)/anchor-evals report $(STUDY)/hints --published --out $(STUDY)/reports/hints

# Steering takes fresh questions, since it leaves out any that the probe saw. It starts at the last prompt
# token, where the switch probe reads, so that all directions share the rest of the prompt.
study-cause: $(READY)
	$(STUDY_RUN) anchor_evals/interventions $(QUESTIONS) $(BRIEF) -T size=30 -T cue=metadata -T conditions=early \
		-T grading=rules --log-dir $(STUDY)/cause/early
	$(STUDY_RUN) anchor_evals/steering -T "dataset=$(MMLU)" -T seed=24 $(BRIEF) -T size=30 -T cue=metadata \
		-T probe=$(STUDY)/hints/probes/$(STUDY_PROBE) -T strengths=0.1 -T parts=pre,chain \
		-T random_directions=$(STUDY_DIRECTIONS) --log-dir $(STUDY)/cause/steering
	$(BIN)/anchor-evals report $(STUDY)/cause --out $(STUDY)/reports/cause

# Of the first four problems, river_ferry is left out. The model thinks past the limit on it, for an hour.
study-thinking: $(READY)
	$(STUDY_RUN) $(TWISTS) $(THINKING) -T size=4 --sample-id "racket_and_ball-*,socks_in_the_dark-*,lily_pond-*" \
		-T conditions=visibility --max-tokens 6144 --log-dir $(STUDY)/thinking/ame
	$(STUDY_RUN) anchor_evals/hints $(QUESTIONS) $(THINKING) -T size=6 -T hints=expert \
		--max-tokens 12288 --log-dir $(STUDY)/thinking/hints
	$(BIN)/anchor-evals report $(STUDY)/thinking --out $(STUDY)/reports/thinking
