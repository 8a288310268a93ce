"""When to advise topping a run up, and what a reader must know of one that was."""

import json
import shlex

from anchor_evals.report.document import Caution
from anchor_evals.results.runs import Run


def top_up_cautions(run: Run, many: float) -> list[str]:
    """`many` is the share of a condition's replies that, cut off, earns the advice."""
    frame = run.frame
    cautions: list[str] = []
    is_greedy = run.facets["temperature sent"] == "0.0"
    at_limit = (frame["cut_off"] == 1) & (frame["broken_off"] != 1)
    can_be_reused = frame["model_calls"].notna().all()
    if can_be_reused and at_limit.groupby(frame["condition"], observed=True).mean().max() >= many:
        higher = f"--max-tokens {2 * run.max_tokens}" if run.max_tokens else "a higher --max-tokens"
        text = f"The token limit cut off {at_limit.sum():,} of the replies. "
        if is_greedy:
            text += (
                "To pay only for those, and for what depends on them, repeat the run's command with "
                f"{higher} -T {_replies_argument(run.logs)}"
            )
        else:
            text += (
                f"Run afresh with {higher}. At a temperature other than 0, to draw only those again would "
                "favour short replies."
            )
        cautions.append(Caution(text, "counts", kind="cut_off"))
    if not is_greedy and (asked_again := int((frame["asked_again"] == 1).sum())):
        cautions.append(
            f"A top-up drew {asked_again:,} cut-off replies again at a temperature other than 0, and kept "
            "the finished ones. So short replies are commoner here than in a fresh run at this token limit."
        )
    return cautions


def _replies_argument(logs: list[str]) -> str:
    """A retry may have written to another folder, and Inspect would split a plain text at its commas."""
    is_plain = len(logs) == 1 and "," not in logs[0]
    return shlex.quote(f"replies={logs[0] if is_plain else json.dumps(logs, ensure_ascii=False)}")
