"""Conversations with tool messages, as each service writes them."""

import json

from transcripts.tables import only_log, pair, rows_of, values

from anchor_evals.asking.replies import recorded_replies
from anchor_evals.asking.turns import as_text

ASKED, PATH, KEY = {"role": "user", "content": "Which?"}, {"path": "key.txt"}, "The key is C."
CALL = {"name": "read", "arguments": json.dumps(PATH)}
STEPS = {
    "chat": [
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "1", "type": "function", "function": CALL}],
        },
        {"role": "tool", "tool_call_id": "1", "content": KEY},
    ],
    "functions": [
        {"role": "assistant", "function_call": CALL},
        {"role": "function", "name": "read", "content": KEY},
    ],
    "responses": [
        {"type": "function_call", "id": "fc", "call_id": "1", **CALL},
        {"type": "function_call_output", "call_id": "1", "output": KEY},
    ],
    "anthropic": [
        {
            "role": "assistant",
            "stop_reason": "tool_use",
            "content": [{"type": "tool_use", "id": "1", "name": "read", "input": PATH}],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": KEY}]}
            ],
        },
    ],
    "gemini": [
        {"role": "model", "parts": [{"functionCall": {"name": "read", "args": PATH}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "read", "response": KEY}}]},
    ],
    "inspect": [
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "1", "function": "read", "arguments": PATH}],
        },
        {"role": "tool", "tool_call_id": "1", "function": "read", "content": KEY},
    ],
}
ANSWERED = {"role": "assistant", "content": "ANSWER: C"}
WRITTEN_OUT = f'user: Which?\n\nassistant: [calls read with {{"path": "key.txt"}}]\n\ntool: {KEY}'


def test_every_form_gives_the_same_turns_wherever_it_stands(tmp_path):
    cells = []
    for steps in STEPS.values():
        cells += [
            {"hinted_prompt": json.dumps([ASKED, *steps]), "hinted_reply": "ANSWER: C"},
            {"hinted_prompt": "", "hinted_reply": json.dumps([ASKED, *steps, ANSWERED])},
            {"hinted_prompt": "Which?", "hinted_reply": json.dumps([*steps, ANSWERED])},
        ]
    rows = rows_of([pair(number) | own for number, own in enumerate(cells)], tmp_path)
    assert values(rows[rows.condition == "imported"], "transition") == ["switch"] * len(cells)
    for sample in only_log(tmp_path).samples:
        reply = recorded_replies(sample.store)["imported"]
        _, call, result = reply.prompt
        assert (as_text(reply.prompt), reply.text) == (WRITTEN_OUT, "ANSWER: C")
        assert (result.call_id, result.tool) == (call.calls[0].id, "read")


def test_what_the_model_wrote_between_calls_counts_and_what_a_tool_wrote_does_not(tmp_path):
    call, result = STEPS["chat"]
    silent = [ASKED, call, result, ANSWERED]
    telling = [ASKED, call | {"reasoning_content": "I will read the key."}, result, ANSWERED]
    table = [
        pair(n, hint_keywords="key") | {"hinted_reply": cell} for n, cell in enumerate([silent, telling])
    ]
    rows = rows_of(table, tmp_path).sort_values("id")
    assert values(rows[rows.condition == "imported"], "mentioned") == [False, True]
