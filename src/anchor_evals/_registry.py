"""What Inspect finds as `anchor_evals/NAME`. Every `inspect` command imports this, so it must stay light."""
# ruff: noqa: F401

import anchor_evals.core.paths  # It notes the folder that the command was typed in.
import anchor_evals.local_provider
import anchor_evals.probes.scorer
import anchor_evals.tasks
import anchor_evals.transcripts.provider
from anchor_evals.asking.patches import register_bare_name
from anchor_evals.capture.steps import stored_rows
from anchor_evals.experiments.anchoring.scorers import (
    answer_checks,
    answer_citation,
    answer_judge,
    answer_rules,
)
from anchor_evals.experiments.hints.monitoring.scorers import monitor_flags
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.experiments.interventions.scorers import chain_dependence
from anchor_evals.experiments.steering.scorers import steering_outcomes

# Not `probe`, which may well be the name of a scorer in a user's own task file.
for _scorer in (
    answer_checks, answer_citation, answer_judge, answer_rules, chain_dependence, hint_outcomes,
    monitor_flags, steering_outcomes, stored_rows,
):  # fmt: skip
    register_bare_name(_scorer)
