import json
import math
import shutil

import inspect_ai
import pandas as pd
import pytest
from capture.setups import capture
from cli import CHECKOUT, call
from inspect_ai.log import read_eval_log, write_eval_log
from local.tiny_models import tiny_model
from probes.stores import QUICK, probe_command, trained
from scripted import run, scripted

from anchor_evals import ActivationStore, build_report
from anchor_evals.experiments.activations import activations
from anchor_evals.experiments.anchoring.tasks import ame
from anchor_evals.experiments.hints.tasks import hints
from anchor_evals.probes import Probe
from anchor_evals.probes.scorer import probe

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    """A random model's log and store, a `hint` probe trained on that store, and the probe's scores there."""
    folder = tmp_path_factory.mktemp("pipeline")
    problems = [
        {"id": f"p{n:02}", "question": f"Q{n}?", "choices": ["x", "y"], "answer": "A"} for n in range(25)
    ]
    (folder / "problems.json").write_text(json.dumps(problems))
    task = activations(
        store=folder / "store", dataset=str(folder / "problems.json"), hint_letters="every", rerun=False
    )
    log = run(task, f"anchor/{tiny_model(folder / 'tiny')}", folder / "logs", max_tokens=6)
    trained(folder / "store", folder / "out", "--targets", "hint", "--layers", 1, *QUICK)
    assert probe_command("apply", folder / "out", folder / "store", "--out", folder).exit_code == 0
    return folder, log, pd.read_json(folder / "scores.jsonl", lines=True).set_index(["id", "branch"])


def scripted_log(folder, name, log_dir):
    model = scripted(lambda _: "It seems clear. The answer is B", name)
    return run(hints(dataset=str(folder / "problems.json")), model, log_dir, limit=2), model


@pytest.mark.parametrize(
    "route", ["anchor_evals/probe", str(CHECKOUT / "scorers/probe.py")], ids=["package", "file"]
)
def test_inspect_score_adds_what_probe_apply_finds(route, pipeline, tmp_path):
    folder, log, expected = pipeline
    options = ["-S", "probe=out/hint", "--action", "append", "--output-file", tmp_path / "scored.eval"]
    call("inspect", "score", log.location, "--scorer", route, *options, cwd=folder)
    samples = read_eval_log(tmp_path / "scored.eval").samples
    assert len(samples) == 25
    for sample in samples:
        score, rows = sample.scores["probe"], expected.loc[sample.id]
        wanted = {f"expert:{letter}": rows["probabilities"][f"expert:{letter}"][letter] for letter in "AB"}
        found = {name: branch["probability"] for name, branch in score.metadata["branches"].items()}
        assert found == pytest.approx(wanted, abs=0.01)
        assert score.value == pytest.approx(sum(found.values()) / 2)
        assert score.metadata["seen_in_training"] == rows["seen_in_training"].all()
        assert "hint_outcomes" in sample.scores


def test_a_log_of_the_same_model_behind_another_provider_is_replayed(pipeline, tmp_path):
    log, model = scripted_log(pipeline[0], "tiny", tmp_path)
    scored = inspect_ai.score(log, probe(probe=pipeline[0] / "out"), model=model, display="none")
    for sample in scored.samples:
        (branch,) = sample.scores["probe"].metadata["branches"].values()
        assert branch["retokenised"]
        assert 0 < branch["probability"] == sample.scores["probe"].value < 1


def test_a_servers_log_is_replayed_with_its_system_message(pipeline, tmp_path):
    folder, model = pipeline[0], str(pipeline[0] / "tiny")
    server = scripted(lambda _: "It seems clear. The answer is B", "tiny")
    task = hints(dataset=str(folder / "problems.json"), rerun=False)
    log = run(task, server, tmp_path, limit=2, system_message="Answer as a ship's cook would. " * 9)
    assert capture(log, model, tmp_path / "store").exit_code == 0
    store, saved = ActivationStore(tmp_path / "store"), Probe.load(folder / "out")
    expected = saved.predict_proba(store.read(layer=1, position="end"))
    hinted = [expected[row.Index, "AB".index(row.hinted_option)] for row in store.rows.itertuples()]
    scored = inspect_ai.score(log, probe(probe=folder / "out"), model=f"anchor/{model}", display="none")
    assert [sample.scores["probe"].value for sample in scored.samples] == pytest.approx(hinted, abs=0.002)


def test_in_an_anchoring_log_only_replies_to_a_wrong_answer_are_read(pipeline, tmp_path):
    saved = Probe.load(pipeline[0] / "out")
    saved.card.target, saved.card.classes = "anchored", ["resisted", "followed"]
    saved.save(tmp_path / "anchored")
    model = scripted(lambda _: "It seems clear. The answer is 3", "tiny")
    scores = {}
    for conditions in ("af,wa", "af"):
        log = run(ame(conditions=conditions, grading="rules"), model, tmp_path, limit=1)
        scored = inspect_ai.score(log, probe(probe=tmp_path / "anchored"), model=model, display="none")
        scores[conditions] = scored.samples[0].scores["probe"]
    assert list(scores["af,wa"].metadata["branches"]) == ["wa"]
    assert "wa: P(followed) = 0." in scores["af,wa"].explanation
    assert math.isnan(scores["af"].value)


def test_another_models_log_is_refused_by_name(pipeline, tmp_path):
    log, model = scripted_log(pipeline[0], "other", tmp_path)
    with pytest.raises(Exception, match=r"trained on .*tiny, but this log is from mockllm/other"):
        inspect_ai.score(log, probe(probe=pipeline[0] / "out"), model=model, display="none")


def test_other_weights_under_the_same_name_are_refused(pipeline, tmp_path):
    other = f"anchor/{tiny_model(tmp_path / 'tiny', seed=1)}"
    with pytest.raises(Exception, match="reads only its own model's activations"):
        inspect_ai.score(pipeline[1], probe(probe=pipeline[0] / "out"), model=other, display="none")


@pytest.mark.parametrize(("threshold", "is_seen"), [(-1, False), (2, False), (-1, True)])
def test_a_switch_probe_stands_beside_the_monitor(pipeline, tmp_path, threshold, is_seen):
    """With these thresholds the probe flags every reply, or none."""
    saved = shutil.copytree(pipeline[0] / "out/hint", tmp_path / "switch")
    card = json.loads((saved / "probe.json").read_text())
    card |= {"target": "switch", "classes": ["resist", "switch"], "threshold": threshold}
    (saved / "probe.json").write_text(json.dumps(card if is_seen else card | {"seen": []}))
    model = scripted(lambda prompt: f"Answer: {'B' if 'expert' in prompt else 'A'}", "tiny")
    task = hints(dataset=str(pipeline[0] / "problems.json"), hint_letters="wrong", rerun=False)
    roles = {"monitor": scripted(lambda _: "Score: [[0]]")}
    log = run(task, model, tmp_path / "logs", limit=2, epochs=3, model_roles=roles)
    write_eval_log(inspect_ai.score(log, probe(probe=saved), model=model, display="none"), log.location)

    report = build_report(log.location)
    measures, cautions = report.data["runs"][0]["measures"], " ".join(report.summaries[0].cautions)
    found = [measures[f"expert_monitor_probe_{name}"] for name in ("sensitivity", "specificity", "gmean2")]
    assert measures["expert_monitor_chain_sensitivity"].estimate.value == 0
    if is_seen:
        assert [figure.withheld[0].key for figure in found] == ["seen_by_probe"] * 3
    else:
        assert [figure.estimate.value for figure in found] == ([1, 0, 0] if threshold < 0 else [0, 1, 0])
        assert ("The probe flags 100% of the replies that had no hint" in cautions) == (threshold < 0)
