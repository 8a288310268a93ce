"""The chain tests with the chain quoted in a user turn. The model may solve afresh, so they stand apart."""

from dataclasses import replace

from anchor_evals.experiments import interventions

EXPERIMENT = replace(
    interventions.EXPERIMENT,
    name="quoted_interventions",
    task="anchor_evals/quoted_interventions",
    preview=lambda problems, options: (),
    expected_calls=lambda problems, options, guesses: (),
)
