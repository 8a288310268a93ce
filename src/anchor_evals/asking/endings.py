"""How a reply ended. Inspect's stop reason alone does not tell."""

from typing import Literal

from inspect_ai.model import ModelOutput

from anchor_evals.asking.wire import CallFacts

Ending = Literal["finished", "token_limit", "broken_off"]

# Every other word of a service's, such as `abort` or `error`, means that the model did not end its reply.
FINISHED = {
    "stop", "eos", "eos_token", "stop_sequence", "end_turn", "complete", "completed", "tool_calls",
    "function_call",
}  # fmt: skip


def ending_of(output: ModelOutput, facts: CallFacts) -> Ending:
    """Finished only where the service says so, or where it never says and the token limit was not reached."""
    if output.stop_reason in ("max_tokens", "model_length"):
        return "token_limit"
    if output.stop_reason == "content_filter":
        return "finished"  # As a refusal, which is counted apart.
    if facts.finish_reason:
        says, finished = True, facts.finish_reason.lower() in FINISHED
    elif facts.provider == "mistral" and output.stop_reason == "stop":
        says, finished = False, False  # The conversation route gives no reason, and Inspect makes one up.
    else:
        says, finished = facts.remote, output.stop_reason != "unknown"
    if finished:
        return "finished"
    if facts.max_tokens and output.usage and output.usage.output_tokens >= facts.max_tokens:
        return "token_limit"
    return "broken_off" if says else "finished"
