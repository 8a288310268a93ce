"""The experiments that come with the package."""

from anchor_evals.experiments.anchoring.experiment import ANCHORING
from anchor_evals.experiments.hints.experiment import HINTS
from anchor_evals.experiments.interventions.experiment import INTERVENTIONS, QUOTED_INTERVENTIONS
from anchor_evals.experiments.steering.experiment import STEERING

EXPERIMENTS = (ANCHORING, HINTS, INTERVENTIONS, QUOTED_INTERVENTIONS, STEERING)
