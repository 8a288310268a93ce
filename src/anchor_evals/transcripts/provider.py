"""The `imported/` provider. `inspect score` loads a log's model, so one must exist for imported logs too."""

from typing import Any, NoReturn

from inspect_ai.model import ModelAPI, modelapi

from anchor_evals.core.errors import InputError


@modelapi(name="imported")
class ImportedAPI(ModelAPI):
    """Names the model that wrote imported replies, and never calls it."""

    async def generate(self, *arguments: Any, **options: Any) -> NoReturn:
        raise InputError(
            f"imported/{self.model_name} only names the author of imported replies, and cannot be asked. "
            "To grade them, bind a judge with --model-role grader=MODEL."
        )
