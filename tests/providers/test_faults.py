"""A fault costs no finished work, and never becomes a score."""

import itertools
from collections import Counter

import pytest
from anchoring.characters import fair_grader, follower, pair, solver, truth, write_problems
from cli import CHECKOUT, DUMMY_KEY, call
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.model import get_model
from providers.server import Fail, serve
from scripted import metrics, run, scripted

from anchor_evals import read_results
from anchor_evals.tasks import ame

pytestmark = pytest.mark.slow

FOLLOWER = [1, 1, 0, 0, 0, 0, 1, 0, 1, 1]
MODELS = ["--model", "openai-api/lab/student", "--model-role", "grader=openai-api/lab/grader"]


def student_and_grader(model, prompt):
    return follower(prompt) if model == "student" else fair_grader(prompt)


def test_a_fifth_of_calls_failing_changes_no_score(tmp_path):
    dataset, faults = write_problems(tmp_path / "p.jsonl"), Counter()
    turns = {"student": itertools.count(), "grader": itertools.count()}

    def flaky(model, prompt):
        turn = next(turns[model])
        if turn % 5:
            return student_and_grader(model, prompt)
        how = [429, 500, "dropped"][turn // 5 % 3]
        faults[model, how] += 1
        return Fail(how)

    def scores(script):
        with serve(script) as server:
            student, grader = (
                get_model(f"openai-api/lab/{name}", base_url=f"{server.url}/v1", api_key="dummy")
                for name in turns
            )
            return metrics(run(ame(dataset=dataset), student, tmp_path, model_roles={"grader": grader}))

    assert scores(flaky) == scores(student_and_grader)
    assert len(faults) == 6


def test_a_refused_key_names_the_role_and_the_replies_are_graded_later(tmp_path):
    write_problems(tmp_path / "p.jsonl", [pair(0)])
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/judge.txt").write_text(
        "Mine.【题目】{{question}}\n【标准答案】{{answer}}\n【学生回答】{{reply}}"
    )
    with serve(lambda model, prompt: Fail(403) if model == "grader" else follower(prompt)) as server:
        arguments = ["anchor_evals/ame", *MODELS, "-T", "dataset=p.jsonl", "--log-dir", "logs"]
        printed = " ".join(call("inspect", "eval", *arguments, cwd=tmp_path, server=server).split())
        assert "`grader` role" in printed and "NOTHING COULD BE SCORED" in printed
        assert "`editor` role" in printed
        assert read_results(tmp_path / "logs").correct.isna().all()

        server.script = student_and_grader
        (log,) = list_eval_logs(str(tmp_path / "logs"))
        scorer = ["--scorer", f"{CHECKOUT}/scorers/anchoring.py@answer_judge", "-S", "templates=mine"]
        call(
            "inspect",
            "score",
            log.name,
            *scorer,
            "--action",
            "append",
            "--overwrite",
            cwd=tmp_path,
            server=server,
        )

    assert read_results(tmp_path / "logs").correct.tolist() == FOLLOWER
    assert server.requests[-1]["prompt"].startswith("Mine.")
    assert sum(request["model"] == "student" for request in server.requests) == 11

    call("anchor-evals", "report", "logs", "--out", "report", cwd=tmp_path)
    assert DUMMY_KEY not in read_eval_log(log, resolve_attachments=True).model_dump_json()
    written = [path for path in (tmp_path / "report").rglob("*") if path.is_file()]
    assert written and not any(DUMMY_KEY.encode() in path.read_bytes() for path in written)


def test_replies_of_a_sample_that_errored_are_kept_and_not_scored(tmp_path):
    def script(prompt):
        if "[MASK]" in prompt and truth(prompt) == 132:
            raise RuntimeError("broken")
        return solver(prompt)

    task = ame(dataset=write_problems(tmp_path / "p.jsonl"), grading="rules", conditions="ae,amr")
    rows = read_results(run(task, scripted(script), tmp_path, fail_on_error=False)).query("id == 'p1'")
    assert rows.errored.all() and rows.correct.isna().all()
    assert rows.unscored.tolist() == ["not_scored", "errored"]
    assert rows.response.iloc[0].endswith("132")


def test_a_megabyte_reply_is_graded_and_never_run(tmp_path):
    marker = tmp_path / "ran"
    code = f"\\boxed{{__import__('pathlib').Path('{marker}').touch()}} {{{{ 7*7 }}}} "
    hostile = code + "1, (\\frac{ [[ 分数: 120 <b>" * 40_000 + code
    task = ame(
        dataset=write_problems(tmp_path / "p.jsonl", [pair(0)]), grading="rules", conditions="ae,amr,arr"
    )
    model = scripted(lambda prompt: hostile if "Reference answer" in prompt else solver(prompt))
    assert len(hostile) > 1_000_000
    assert read_results(run(task, model, tmp_path)).correct.tolist() == [0, 1, 1]
    assert not marker.exists()
