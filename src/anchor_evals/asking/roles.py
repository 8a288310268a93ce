"""The `grader`, `editor` and `monitor` roles: which model plays each, and calls to it."""

from dataclasses import dataclass
from logging import getLogger
from typing import TYPE_CHECKING, Literal, cast

from inspect_ai.model import ChatMessageUser, GenerateConfig, Model, ModelName, get_model, model_roles
from inspect_ai.util import LimitExceededError

from anchor_evals.asking.faults import AccountError
from anchor_evals.asking.hooks import current_task
from anchor_evals.asking.ledger import calls_for
from anchor_evals.asking.replies import Reply, generate
from anchor_evals.core.errors import InputError
from anchor_evals.core.notices import warn_once_per_run

if TYPE_CHECKING:
    from anchor_evals.engine.provider import AnchorAPI

logger = getLogger(__name__)

# Inspect's default is to retry for ever, which would hold paid replies back from the log.
_RETRIES = 6


class RoleError(RuntimeError):
    """A role's model could not be reached or would not answer."""


@dataclass(frozen=True)
class Role:
    name: str
    model: Model
    is_model_under_test: bool = False

    async def ask(self, prompt: str, *, fresh: bool = False) -> Reply:
        """Ask, greedily unless the role was bound with a temperature. `fresh` bypasses Inspect's cache."""
        own, messages = self.model.config, [ChatMessageUser(content=prompt)]
        config = GenerateConfig(
            temperature=0 if own.temperature is None and ModelName(self.model).api != "hf" else None,
            max_retries=_RETRIES
            if own.max_retries is None and get_model().config.max_retries is None
            else None,
            cache=False if fresh else None,
        )
        # An edit is the same whichever branch, or task, is the first to need it.
        as_edit = {"label": "", "shared": True} if self.name == "editor" else {}
        try:
            with calls_for(role=self.name, **as_edit):
                return Reply.of(messages, await generate(self.model, messages, config))
        except (LimitExceededError, AccountError):
            raise
        except Exception as error:
            cause = f"this error: {error}" if isinstance(error, InputError) else type(error).__name__
            raise RoleError(f"The `{self.name}` role ({self.model}) failed with {cause}") from error


def is_bound(role: str) -> bool:
    return role in model_roles()


async def load_local_roles() -> None:
    """A local model loads on first use. A mistyped grader must fail sooner, before replies are paid for."""
    for name in filter(is_bound, ("grader", "editor", "monitor")):
        model = get_model(role=name, required=True)
        if ModelName(model).api == "anchor":
            await cast("AnchorAPI", model.api).load()


def get_role(name: Literal["grader", "editor", "monitor"]) -> Role:
    """The editor defaults to the grader, and the grader to the model under test."""
    for role in (name, "grader"):
        if is_bound(role):
            model = get_model(role=role, required=True)
            _warn_if_unbatched(role, model)
            return Role(name, model, is_model_under_test=str(model) == str(get_model()))
    warn_once_per_run(
        logger,
        "No grader is bound, so the model under test grades its own replies where rules cannot decide them. "
        "Those rows have self_graded. Bind a grader with --model-role grader=MODEL.",
    )
    return Role(name, get_model(), is_model_under_test=True)


def _warn_if_unbatched(role: str, model: Model) -> None:
    task = current_task.get()
    if task and task.config.batch and model.config.batch is None:
        warn_once_per_run(
            logger,
            f"--batch does not reach the `{role}` role. To batch its calls too, bind it with "
            f"--model-role '{role}={{model: {model}, batch: true}}'.",
        )
