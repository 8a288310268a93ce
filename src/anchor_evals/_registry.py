"""What Inspect finds as `anchor_evals/NAME`. Every `inspect` command imports this, so it must stay light."""
# ruff: noqa: F401

import anchor_evals.core.paths  # It notes the folder that the command was typed in.
import anchor_evals.local_provider
import anchor_evals.probes.scorer
import anchor_evals.tasks
import anchor_evals.transcripts.provider
