"""Cross-validation, which is the default for a small store."""

import json
import runpy

import numpy as np
import pytest
from cli import CHECKOUT
from probes.stores import ONE_SETTING, hint_row, noise, planted, probe_command, trained, write_store
from safetensors.numpy import load_file

from anchor_evals import ActivationStore
from anchor_evals.probes import design
from anchor_evals.probes.splits import question_groups
from anchor_evals.probes.targets import find_target

pytestmark = pytest.mark.slow

SWITCH = ["--targets", "switch", *ONE_SETTING]


def planned(store):
    rows = ActivationStore(store).rows
    return design.plan(find_target("switch"), rows, question_groups(rows), "pre", design.Settings())[0]


@pytest.fixture(scope="module")
def crossed(planted_store, tmp_path_factory):
    out = tmp_path_factory.mktemp("crossed")
    return out, trained(planted_store, out, *SWITCH)["targets"]["switch"]


def test_every_row_is_tested_by_every_method(crossed):
    entry = crossed[1]
    assert (entry["folds"], entry["fold_layers"], entry["verdict"]) == (5, [1] * 5, "above_baselines")
    for methods in (entry["methods"], entry["best_position"]["methods"]):
        assert {figures["rows"] for figures in methods.values()} == {400}
    assert entry["methods"]["rfm"]["auc"] > 0.98
    assert entry["methods"]["majority"]["auc"] == 0.5


def test_a_large_store_is_split_once(planted_store, monkeypatch):
    monkeypatch.setattr(design, "SMALL_STORE", 400)
    assert len(planned(planted_store).folds) == 1


def test_the_saved_probe_is_the_first_folds_and_knows_what_it_saw(
    crossed, planted_store, planted_sweep, tmp_path
):
    for file in ("switch/probe.json", "switch/probe.safetensors"):
        assert (crossed[0] / file).read_bytes() == (planted_sweep[0] / file).read_bytes()
    probe_command("apply", crossed[0], planted_store, "--out", tmp_path)
    scores = map(json.loads, (tmp_path / "scores.jsonl").read_text().splitlines())
    unseen = [number for number, row in enumerate(scores) if not row["seen_in_training"]]
    assert unseen == planned(planted_store).folds[0].test.tolist()


def test_no_choice_of_a_fold_sees_its_test_rows(crossed, planted_store, tmp_path):
    rows, vectors = planted(400)
    test = planned(planted_store).folds[3].test
    vectors[test] = vectors[test][:, [0, 2, 1]] * 5
    store = write_store(tmp_path / "store", rows, vectors)
    entry = trained(store, tmp_path / "out", *SWITCH)["targets"]["switch"]
    assert entry["best_position"]["fold_choices"][3] == crossed[1]["best_position"]["fold_choices"][3]
    before, after = (
        load_file(out / "layers/switch-pre-1.safetensors") for out in (crossed[0], tmp_path / "out")
    )
    for method in ("rfm", "linear"):
        assert np.array_equal(before[f"{method}/3/validation"], after[f"{method}/3/validation"])
        # The control: the next fold trains on those rows.
        assert not np.array_equal(before[f"{method}/4/validation"], after[f"{method}/4/validation"])


def test_thinned_folds_find_one_token_and_the_saved_kernel_is_whole(tmp_path):
    labels, positions = np.arange(150) % 2, ["pre", *(f"frac{10 * n}" for n in range(1, 10)), "end"]
    vectors = np.random.default_rng(0).normal(size=(150, 1, 11, 12))
    vectors[:, 0, 4, 0] += 8 * labels - 4
    rows = [
        hint_row(n, ["resist", "switch"][n % 2], generated_text=None, hinted_option="A") for n in range(150)
    ]
    store = write_store(tmp_path / "store", rows, vectors, positions)
    entry = trained(store, tmp_path / "out", *SWITCH)["targets"]["switch"]
    assert (entry["verdict"], entry["kernel_points"]) == ("chance", 90 * 11)
    assert (entry["best_position"]["position"], entry["best_position"]["verdict"]) == (
        "frac40",
        "above_baselines",
    )


def test_knowing_only_the_question_is_chance_in_every_fold(tmp_path):
    questions, labels = np.repeat(np.arange(60), 3), np.random.default_rng(5).choice(["resist", "switch"], 60)
    vectors = noise(60, layers=1)[questions, :, :1] + 0.05 * noise(180, layers=1, seed=1)
    rows = [hint_row(number, labels[each], question=f"q{each}") for number, each in enumerate(questions)]
    entry = trained(write_store(tmp_path / "store", rows, vectors), tmp_path / "out", *SWITCH)["targets"][
        "switch"
    ]
    assert entry["verdict"] == entry["best_position"]["verdict"] == "chance"


def test_intervals_cover_the_truth_and_are_narrower_than_on_one_split():
    benchmark = runpy.run_path(str(CHECKOUT / "benchmarks/probe_coverage.py"))
    found = benchmark["simulate"](benchmark["fit_means"], questions=60, signal=0, runs=40)
    assert found["covered"] >= 0.92
    assert found["false alarms of two looks"] <= 0.05
    assert found["width"] < 0.8 * found["width on one split"]
