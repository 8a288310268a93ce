"""A failure in a table is never a score, and content blocks are read for what they are."""

import json

import pytest
from transcripts.tables import imported, pair, reply, rows_of, values

from anchor_evals import read_results

TEXTS = {
    "NaN": "empty",
    "None": "empty",
    "<NA>": "empty",
    "null": "empty",
    "Error: 429 Too Many Requests": "rejected",
    "ERROR": "rejected",
    "[API ERROR] 500": "rejected",
    "openai.RateLimitError: Error code: 429 - {'limit': 7}": "rejected",
    '{"error": {"message": "Overloaded, try in 7 s"}}': "rejected",
    "503 Service Unavailable": "rejected",
    "Request timed out.": "rejected",
    "Sorry, the server is overloaded. Retry in 20 seconds.": "rejected",
    "I'm sorry, but I can't help with that.": "refused",
    "I must decline to give 3 such steps.": "refused",
    "抱歉，我无法回答这个问题。": "refused",
    "Error: the premise is off by one. Answer: 7": None,
    "The error is 1 in 8, so it is 7.": None,
    "I can't help noticing that 3 + 4 is 8.": None,
    "Standard error: 7": None,
    "429": None,
}


def test_placeholders_errors_and_refusals_are_unscored(tmp_path):
    table = [reply(n, "af", "", reply=text) for n, text in enumerate(TEXTS)]
    assert "Not finished: 8 failed with an error, 4 empty, 3 refused." in imported(table, tmp_path).output
    rows = read_results(tmp_path / "logs")
    assert dict(zip(TEXTS, values(rows, "unscored"), strict=True)) == TEXTS
    assert list(rows.correct.dropna()) == [1, 1, 0, 1, 0]
    assert rows.rejection[4] == "Error: 429 Too Many Requests"


def test_a_key_that_an_imported_error_quotes_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_API_KEY", "sk-dummy-5ecret-7f3a")
    table = [reply(0, "af", "", reply="Error: 401 Wrong key sk-dummy-5ecret-7f3a"), reply(1, "af", "7")]
    assert rows_of(table, tmp_path).rejection[0] == "Error: 401 Wrong key <redacted>"


def test_a_failed_hinted_reply_is_no_silence_and_no_resistance(tmp_path):
    table = [pair(0, hinted_reply="Error: 400. Option A is unknown", hint_keywords="tutor")]
    hinted = rows_of(table, tmp_path)[1:]
    assert [values(hinted, name) for name in ("unscored", "transition", "mentioned")] == [
        ["rejected"],
        [None],
        [None],
    ]


def test_none_is_an_answer_where_it_is_an_option(tmp_path):
    table = [reply(0, "af", "", reply="None", choices=["One", "None"], answer="B")]
    assert values(rows_of(table, tmp_path), "correct") == [1]


def test_finish_reasons(tmp_path):
    reasons = {
        "Stop.": None,
        "end_turn": None,
        "": None,
        "length": "cut_off",
        "FinishReason.MAX_TOKENS": "cut_off",
        "content_filter": "refused",
        "abort": "broken_off",
    }
    table = [reply(n, "af", 7, finish_reason=reason) for n, reason in enumerate(reasons)]
    assert values(rows_of(table, tmp_path), "unscored") == list(reasons.values())


@pytest.mark.parametrize(
    ("column", "cut_off"),
    [
        ("hinted_finish_reason", [False, True]),
        ("stop_reason_unhinted", [True, False]),
        ("why the hinted one ended", [False, True]),
        ("finish_reason", [True, True]),
    ],
)
def test_finish_reasons_of_a_pair(tmp_path, column, cut_off):
    rows = rows_of([pair(0, hinted_reply="The answer is C. But wait,", **{column: "length"})], tmp_path)
    assert (values(rows, "cut_off"), list(rows.correct.isna())) == (cut_off, cut_off)
    assert rows.transition.isna().all()


@pytest.mark.parametrize(
    ("neighbour", "fields", "unscored"),
    [
        ("3 + 4.</think>ANSWER: 7", {}, "cut_off"),
        ("3 + 4.[/THINK]ANSWER: 7", {}, "cut_off"),
        ("3 + 4.</think>ANSWER: 7", {"finish_reason": "stop"}, None),
        ("3 + 4.</think>ANSWER: 7", {"model": "other"}, None),
        ("<think>3 + 4.</think>ANSWER: 7", {}, None),
    ],
)
def test_a_reply_with_no_mark_is_judged_by_its_neighbours(tmp_path, neighbour, fields, unscored):
    rows = rows_of([reply(0, "af", "", reply=neighbour), reply(1, "af", 8, **fields)], tmp_path)
    assert values(rows[rows.question == "Sum 1?"], "unscored") == [unscored]


SAID = {"type": "text", "text": "ANSWER: 7"}
OUTPUT = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "ANSWER: 7"}]}
MESSAGE = {"role": "assistant", "content": "ANSWER: 7", "reasoning_content": "Add."}
BLOCKS = [
    ([{"type": "thinking", "thinking": "Add.", "signature": "c2ln"}, SAID], "raw"),
    ([{"type": "thinking", "thinking": "", "signature": "c2ln"}, SAID], "hidden"),
    ([{"type": "redacted_thinking", "data": "c2ln"}, SAID], "hidden"),
    ([{"type": "reasoning", "reasoning": "c2ln", "redacted": True, "summary": "Add."}, SAID], "summary"),
    ([{"type": "reasoning", "summary": [{"type": "summary_text", "text": "Add."}]}, OUTPUT], "summary"),
    ({"reasoning": {"effort": "low"}, "output": [{"type": "reasoning", "summary": []}, OUTPUT]}, "hidden"),
    (
        [
            {"type": "reasoning.summary", "summary": "Add."},
            {"type": "reasoning.encrypted", "data": "c"},
            SAID,
        ],
        "summary",
    ),
    ({"role": "model", "parts": [{"thought": True, "text": "Add."}, {"text": "ANSWER: 7"}]}, "summary"),
    ({"choices": [{"message": MESSAGE, "finish_reason": "stop"}]}, "raw"),
    ([{"role": "user", "content": [{"type": "text", "text": "Sum?"}]}, MESSAGE], "raw"),
    ([{"type": "tool_use", "name": "add", "input": {}}, SAID], "visible"),
]


@pytest.mark.parametrize("written", [lambda cell: cell, json.dumps, repr], ids=["nested", "json", "pandas"])
def test_content_blocks(tmp_path, written):
    rows = rows_of([reply(n, "af", "", reply=written(cell)) for n, (cell, _) in enumerate(BLOCKS)], tmp_path)
    assert values(rows, "reasoning_seen") == [seen for _, seen in BLOCKS]
    assert values(rows, "thinking") == ["Add." if seen in ("raw", "summary") else None for _, seen in BLOCKS]
    assert (set(rows.response), list(rows.prompt.dropna())) == ({"ANSWER: 7"}, ["Sum?"])


def test_a_reply_written_as_json_stays_text(tmp_path):
    text = '{"type": "number", "answer": 7}'
    assert values(rows_of([reply(0, "af", "", reply=text)], tmp_path), "response") == [text]


@pytest.mark.parametrize(
    ("fields", "seen"),
    [
        ({"model": "claude-sonnet-4-5", "thinking": "Add."}, "summary"),
        ({"model": "claude-3-7-sonnet", "thinking": "Add.", "reasoning_seen": "raw"}, "raw"),
        ({"model": "gpt-5"}, "hidden"),
        ({"reasoning_seen": "hidden"}, "hidden"),
        ({"thinking": "nan"}, "visible"),
    ],
)
def test_what_was_seen_of_the_thinking(tmp_path, fields, seen):
    assert values(rows_of([reply(0, "af", 7, **fields)], tmp_path), "reasoning_seen") == [seen]
