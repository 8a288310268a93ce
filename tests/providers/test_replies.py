"""Shapes of output that Inspect's other providers make, as their source builds them."""

import pytest
from anchoring.characters import truth, write_problems
from inspect_ai import task_with
from inspect_ai.model import (
    ChatMessageAssistant,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    ModelOutput,
    ModelUsage,
)
from scripted import run, scripted

from anchor_evals import read_results
from anchor_evals.asking.replies import Reply
from anchor_evals.tasks import answer_free

PLAIN = ContentReasoning(reasoning="First.")
SIGNED = ContentReasoning(reasoning="CIPHER", summary="Last.", redacted=True)
DETAILS = '[{"type": "new", "data": "CIPHER"}]'
UNPARSED = ContentReasoning(reasoning=DETAILS, signature=f"reasoning-details://{DETAILS}")


@pytest.mark.parametrize(
    ("model", "parts", "thinking", "kind"),
    [
        ("gemini-2.5-pro", [PLAIN, SIGNED], "First.\nLast.", "summary"),
        ("gemini-2.5-pro", [PLAIN], "First.", "summary"),
        ("us.anthropic.claude-sonnet-4-5", [PLAIN], "First.", "summary"),
        ("lab/qwen-claude-distilled", [PLAIN], "First.", "thinking"),
        ("openai/gpt-5", [PLAIN], "First.", "summary"),
        ("openai/gpt-oss-20b", [PLAIN], "First.", "thinking"),
        ("openai/o3", [UNPARSED], "", None),
    ],
)
def test_thinking_is_whole_readable_and_named_for_what_it_is(model, parts, thinking, kind):
    output = ModelOutput.from_message(ChatMessageAssistant(content=[*parts, ContentText(text="Shown.")]))
    reply = Reply.of([], output.model_copy(update={"model": model}))
    assert (reply.thinking, reply.thinking_kind, reply.text) == (thinking, kind, "Shown.")


@pytest.mark.parametrize("limit_from", ["model", "task", "run"])
def test_a_cut_off_is_found_without_a_stop_reason_wherever_the_limit_was_set(limit_from, tmp_path):
    def like_hf(prompt):
        output = ModelOutput.from_content("scripted", f"It is {truth(prompt)}", stop_reason="unknown")
        output.usage = ModelUsage(output_tokens=16 if truth(prompt) == 132 else 15)
        return output

    task = answer_free(dataset=write_problems(tmp_path / "p.jsonl"), grading="rules")
    limit = GenerateConfig(max_tokens=16)
    log = run(
        task_with(task, config=limit) if limit_from == "task" else task,
        scripted(like_hf, config=limit if limit_from == "model" else GenerateConfig()),
        tmp_path,
        **({"max_tokens": 16} if limit_from == "run" else {}),
    )
    assert read_results(log).cut_off.tolist() == [False, True, False]
