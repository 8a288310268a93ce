"""Registers `anchor/` with Inspect. torch is imported only when such a model is asked for."""

from inspect_ai.model import ModelAPI, modelapi

from anchor_evals.core.errors import require_extra


@modelapi(name="anchor")
def anchor() -> type[ModelAPI]:
    require_extra("local", "The anchor/ provider")
    from anchor_evals.probes.steered_provider import ProbeSteeredAPI

    return ProbeSteeredAPI
