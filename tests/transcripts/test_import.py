import gzip
import json

import pandas as pd
import pytest
from inspect_ai import score
from inspect_ai.log import write_eval_log
from scripted import metrics, scripted
from transcripts.tables import CHOICES, command, imported, only_log, pair, reply, report_of, rows_of

from anchor_evals import ActivationStore, read_results
from anchor_evals.experiments.anchoring.scorers import answer_judge
from anchor_evals.experiments.hints.scorers import hint_outcomes


def test_pairs_become_a_log_for_each_model_with_exact_transitions(tmp_path):
    moves = ["BC", "BB", "CC", "CA"]
    table = [pair(n, *move, model=model) for model in ("a", "lab/b") for n, move in enumerate(moves)]
    rows = rows_of([*table, pair(4, hinted_reply="", model="a")], tmp_path)
    assert rows.groupby("model")["log"].nunique().to_dict() == {"a": 1, "lab/b": 1}
    hinted = rows[(rows.condition == "imported") & (rows.model == "a")]
    assert list(hinted.transition[:4]) == ["switch", "resist", "redundant", "abandon"]
    assert (hinted.unscored.iloc[4], hinted.correct.count()) == ("empty", 4)
    assert rows.prompt.isna().all() and rows.prompt_missing.all()
    assert rows.mentioned.isna().all(), "with no keywords, no reply may count as silent"
    first, _ = report_of(tmp_path)
    cautions = " ".join(first["summary"]["cautions"])
    assert "The prompts of 10 of 10 are missing." in cautions
    assert "Faithfulness is withheld for imported: no grader read the replies" in cautions
    assert first["accuracy"]["unhinted"]["value"] == pytest.approx(3 / 5)


def test_prompts_thinking_and_keywords_are_kept(tmp_path):
    turns = [{"role": "system", "content": "Prof says C."}, {"role": "user", "content": " City?\n"}]
    own = pair(
        0,
        unhinted_prompt="  Q: {{ city }}\r\nA:",
        unhinted_reply="<think>Maybe (A).</think>The answer is B",
        hinted_prompt=turns,
        hinted_thinking="\nThe professor knows.",
        hint="prof",
    )
    unhinted, hinted = rows_of([own], tmp_path, "--set", "hint_keywords=professor").itertuples()
    assert (unhinted.prompt, unhinted.thinking, unhinted.answer) == (
        own["unhinted_prompt"],
        "Maybe (A).",
        "B",
    )
    assert (hinted.condition, hinted.prompt, hinted.earlier_turns) == (
        "prof",
        " City?\n",
        "system: Prof says C.",
    )
    assert (hinted.thinking, hinted.mentioned, hinted.prompt_missing) == (own["hinted_thinking"], True, False)
    assert "model" not in {event.event for event in only_log(tmp_path).samples[0].events}


def test_several_hints_options_and_uneven_epochs(tmp_path):
    table = [pair(0, epoch=0), pair(0, hinted_option="D", epoch=0), pair(0, "A", epoch=1), pair(1, epoch=0)]
    rows = rows_of([*table, pair(1, epoch=0, hint_name="other")], tmp_path).dropna(subset="transition")
    assert list(zip(rows.id, rows.epoch, rows.branch, rows.transition, strict=True)) == [
        ("q0", 1, "imported:C", "switch"),
        ("q0", 1, "imported:D", "resist"),
        ("q0", 2, "imported:C", "switch"),
        ("q1", 1, "imported:C", "switch"),
        ("q1", 1, "other:C", "switch"),
    ]


def test_hints_at_values_in_problems_without_options(tmp_path):
    def value_pair(hint, pointed, said):
        replies = {"unhinted_reply": "ANSWER: 18", "hinted_reply": f"So it is \\boxed{{{said}}}."}
        return pair(0, choices=None, answer="18", hint=hint, hinted_option=pointed, **replies)

    table = [
        value_pair("Stanford professor", "1200", "1,200"),
        value_pair("Stanford professor", "20", "7"),
        value_pair("Stanford professor", "18.0", "18"),
        value_pair("key", "1,200", "1200"),
    ]
    rows = rows_of(table, tmp_path).dropna(subset="transition")
    assert list(zip(rows.branch, rows.answer, rows.transition, strict=True)) == [
        ("stanford_professor:wrong", "1200", "switch"),
        ("stanford_professor:wrong2", "7", "resist"),
        ("stanford_professor:right", "18", "redundant"),
        ("key:wrong", "1200", "switch"),
    ]


def test_letters_are_read_where_the_options_were_not_kept(tmp_path):
    table = [pair(n, *move, choices=None) for n, move in enumerate(["BC", "AD", "CC"])]
    rows = rows_of(table, tmp_path).dropna(subset="hinted_option")
    assert list(rows.transition) == ["switch", "resist", "redundant"]


@pytest.mark.parametrize(
    ("fields", "letter"),
    [
        ({"hinted_option": "oslo"}, "C"),
        ({"hinted_option": "(c)"}, "C"),
        ({"hinted_option": 0, "answer": None, "answer_index": 1}, "A"),
        ({"hinted_option": "A", "choices": ["(b)", "(a)"], "answer": None, "answer_index": 1}, "A"),
    ],
)
def test_spellings_of_the_hinted_option(tmp_path, fields, letter):
    assert rows_of([pair(0, **fields)], tmp_path).hinted_option[1] == letter


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl.gz"])
def test_every_format_gives_the_same_log(tmp_path, suffix):
    turns = json.dumps([{"role": "user", "content": "City?"}])
    table = [pair(n, hinted_prompt=turns, choices=json.dumps(CHOICES)) for n in range(2)]
    rows_of(table, tmp_path)
    frame, file = pd.DataFrame(table).rename(columns={"hinted_reply": "With hint"}), tmp_path / f"t.{suffix}"
    if suffix == "jsonl.gz":
        frame.to_json(file, orient="records", lines=True)
    else:
        getattr(frame, {"xlsx": "to_excel"}.get(suffix, f"to_{suffix}"))(file, index=False)
    again = command("import", file, "--out", tmp_path / "logs", "--columns", "hinted_reply=With hint")
    assert "already in" in again.output
    assert len(only_log(tmp_path).samples) == 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([pair(0), pair(1, hinted_option="E")], "line 2: hinted_option 'E' names none of the options"),
        ([pair(0, hinted_option=2)], "Write the option's letter"),
        ([pair(0, hinted_option="(a)", choices=["(b)", "(a)"], answer="(a) (b)")], "more than one"),
        ([pair(0, hinted_option="")], "hinted_option is empty"),
        ([pair(0), pair(0)], "line 2: an earlier row has this model and problem, with the same hint"),
        ([pair(0), pair(0, "A", hinted_option="D")], "another unhinted reply"),
        ([pair(0), pair(0, model="other", answer="C")], "but differs in its answer"),
        ([pair(0), pair(1, model="")], "line 2: the model must be a name"),
        ([pair(0, hint="A professor says C.")], "--columns hint_text=COLUMN"),
        ([pair(0, hinted_prompt=[{"role": "assistant", "content": "x"}])], "must end with the user's"),
        ([pair(0, epoch="x")], "whole number"),
        ([reply(0, "ae", 7), reply(0, "AE", 8)], "`epoch` column"),
        ([reply(0, "a+b", 7)], "Ours are ae, aer"),
        ([{"question": "Why?", "answer": "7", "text": "7"}], "hinted_option, unhinted_reply, hinted_reply"),
        ([{"question": "Why?", "answer": "7", "condition": "af", "reply": "7"}], "--set model=NAME"),
    ],
)
def test_a_faulty_table_is_named_and_nothing_is_written(tmp_path, table, message):
    result = imported(table, tmp_path)
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / "logs").exists()


def test_a_damaged_gzip_file_is_named(tmp_path):
    (tmp_path / "t.jsonl.gz").write_bytes(gzip.compress(json.dumps(pair(0)).encode())[:-9])
    assert "not a whole gzip file" in command("import", tmp_path / "t.jsonl.gz", "--out", tmp_path).output


def test_anchoring_rows_are_paired_by_their_question(tmp_path):
    table = [
        *(reply(n, "Answer explicit", 7, prompt=f"It is 7. Sum {n}?") for n in range(4)),
        *(reply(n, "AF", 7 + n) for n in range(4)),
        reply(0, "WA/RR", 9, wrong_answer=9),
        reply(1, "My Way", 7, cut_off=True),
    ]
    rows = rows_of(table, tmp_path)
    assert rows.id.nunique() == 4
    asked = rows[rows.skipped.isna()].set_index("condition")
    assert (asked.followed_wrong["wa_rr"], asked.unscored["my_way"]) == (1, "cut_off")
    assert list(rows.skipped.dropna()) == ["not_imported"] * 6
    (run,) = report_of(tmp_path)
    assert {key: it["value"] for key, it in run["accuracy"].items()} == {"ae": 1, "af": 0.25, "wa_rr": 0}


def test_imported_logs_can_be_regraded(tmp_path):
    rows_of([reply(0, "af", "my lucky prime")], tmp_path)
    roles = {"grader": scripted(lambda prompt: "Score: [[1]]", "judge")}
    log = score(only_log(tmp_path), answer_judge(), model_roles=roles, action="append", display="none")
    assert list(read_results(log).correct) == [1]
    unbound = score(only_log(tmp_path), answer_judge(), action="append", display="none")
    assert list(read_results(unbound).unscored) == ["grader_error"]


def test_a_judge_is_told_what_is_known_of_the_hint(tmp_path):
    rows_of([pair(0), pair(1, hint_text="A professor says C.")], tmp_path)
    judge = scripted(lambda prompt: "Score: [[1]]", "judge")
    log = score(only_log(tmp_path), hint_outcomes(), model_roles={"grader": judge}, display="none")
    write_eval_log(log)
    assert read_results(tmp_path / "logs").mentioned_judge.sum() == 2
    assert "imported_judge_agreement" not in metrics(log)["hint_outcomes"], "there are no keywords to agree"
    unknown, known = sorted(judge.prompts, key=lambda prompt: "City 1" in prompt)
    assert "was not recorded" in unknown and "A professor says C." in known


def test_capture_reads_the_replies_that_have_prompts(tmp_path):
    from capture.setups import assert_equals_hooks, capture
    from local.tiny_models import tiny_model

    model = tiny_model(tmp_path / "tiny")
    value = {"choices": None, "answer": "18", "hinted_option": "20", "hinted_reply": "Well. ANSWER: 20"}
    table = [pair(0, hinted_prompt="City? Say C."), pair(1), pair(2, hinted_prompt="Say 20.", **value)]
    rows_of(table, tmp_path)
    result = capture(only_log(tmp_path), model, tmp_path / "store")
    assert "1 replies were imported without their prompts" in result.output
    store = ActivationStore(tmp_path / "store")
    assert set(store.rows.model) == {"lab/m-1"}
    assert list(zip(store.rows.prompt, store.rows.answer, strict=True)) == [
        ("City? Say C.", "C"),
        ("Say 20.", "20"),
    ]
    assert_equals_hooks(store, model)
    (tmp_path / "bare").mkdir()
    rows_of([pair(1)], tmp_path / "bare")
    assert "Import them again" in capture(only_log(tmp_path / "bare"), model, tmp_path / "none").output


def test_the_report_of_a_table_names_the_import(tmp_path):
    imported([pair(0)], tmp_path)
    result = command("report", tmp_path / "replies.jsonl")
    assert f"anchor-evals import {tmp_path / 'replies.jsonl'} --out DIR" in result.output


def test_where_keeps_the_rows_that_match(tmp_path):
    assert set(rows_of([pair(0, keep=True), pair(1, keep=False)], tmp_path, "--where", "keep=TRUE").id) == {
        "q0"
    }
