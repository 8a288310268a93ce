import json
import shutil

import numpy as np
import pandas as pd
import pytest
from cli import CHECKOUT, call
from probes.stores import planted, probe_command, write_store

from anchor_evals.core.errors import InputError
from anchor_evals.probes import Probe


def applied(probe, store, out):
    result = probe_command("apply", probe, store, "--out", out)
    assert result.exit_code == 0, result.output
    scores = pd.read_json(out / "scores.jsonl", lines=True)
    return json.loads((out / "applied.json").read_text()), scores, " ".join(result.output.split())


def test_on_its_own_store_a_probe_gives_the_test_figures(planted_store, planted_sweep, tmp_path):
    folder, trained = planted_sweep
    results, scores, shown = applied(folder / "switch", planted_store, tmp_path)
    figures = trained["targets"]["switch"]["methods"]["rfm"]
    assert results["methods"]["rfm"] == figures
    assert (len(scores), scores["in_figures"].sum()) == (400, figures["rows"])
    assert f"{400 - figures['rows']} of 400 labelled rows share a question" in shown


def test_a_probe_transfers_and_knows_old_questions_under_new_ids(planted_sweep, tmp_path):
    rows, vectors = planted(100, first=1000, seed=9)
    for number, row in enumerate(rows):
        row["condition"] = ["metadata", "grader"][number % 2]
    for number in range(20):
        rows[number] |= {"question": f"QUESTION  {number}?", "family": "old"}
    rows[20]["family"], rows[21]["transition"] = "old", None
    results, scores, _ = applied(planted_sweep[0], write_store(tmp_path / "store", rows, vectors), tmp_path)
    assert scores["seen_in_training"].tolist() == [True] * 21 + [False] * 79
    assert results["methods"]["rfm"]["rows"] == 78
    assert min(results["strata"][hint]["auc"] for hint in ("metadata", "grader")) > 0.98
    assert (scores["predicted"] == scores["label"]).mean() > 0.95


def test_unlabelled_rows_get_scores_and_no_figures(planted_sweep, tmp_path):
    rows, vectors = planted(10, first=1000)
    store = write_store(tmp_path / "store", [row | {"transition": None} for row in rows], vectors)
    results, scores, shown = applied(planted_sweep[0], store, tmp_path)
    assert (len(scores), results["methods"]["rfm"]["auc"]) == (10, None)
    assert "NO AUC" in shown


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ({"model": "lab/large"}, "trained on lab/small, but the store"),
        ({"site": "attention"}, "reads the site `block`"),
        ({"layers": [4, 5, 6]}, "has no layer 1"),
    ],
)
def test_other_activations_are_refused(manifest, message, planted_sweep, tmp_path):
    result = probe_command(
        "apply", planted_sweep[0], write_store(tmp_path / "store", *planted(10), **manifest)
    )
    assert result.exit_code == 1
    assert message in result.output


def test_revisions_decide_where_both_are_known(planted_sweep):
    probe = Probe.load(planted_sweep[0])
    probe.card.revision = "abc"
    probe.check_model("moved/folder", "abc", "the store")
    with pytest.raises(InputError, match=r"lab/small at revision abc.*lab/small at revision def"):
        probe.check_model("lab/small", "def", "the store")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("probe.json", '{"format": 3}', "Upgrade anchor-evals"),
        ("probe.json", '{"format": 1', "is damaged"),
        ("probe.safetensors", "", "cut off"),
    ],
)
def test_a_damaged_or_newer_probe_is_named(file, content, message, planted_sweep, tmp_path):
    folder = shutil.copytree(planted_sweep[0] / "switch", tmp_path / "probe")
    (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        Probe.load(folder)


def test_a_probe_saved_by_version_1_gives_the_same_outputs():
    probe = Probe.load(CHECKOUT / "tests/fixtures/v1/probe")
    card = probe.card
    assert (card.model, card.target, card.layer, card.position) == ("lab/small", "switch", 1, "pre")
    vectors = np.zeros((4, 12))
    vectors[:, :2] = [[1, 1], [1, -1], [-1, -1], [0.1, -0.2]]
    scores = probe.predict_proba(vectors)[:, 1]
    assert scores == pytest.approx([0.9817, 0.0187, 0.9823, 0.0678], abs=1e-3)
    assert (scores > card.threshold).tolist()[:3] == [True, False, True]


def test_the_entry_file_is_the_command(planted_store, planted_sweep):
    printed = call(CHECKOUT / "probes/apply.py", planted_sweep[0], planted_store, cwd=CHECKOUT)
    assert "The switch probe, applied" in printed
    assert "a saved probe, 400 rows" in " ".join(printed.split())
