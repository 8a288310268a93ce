import json

import numpy as np
import pytest
from probes.stores import QUICK, hint_row, noise, planted, probe_command, trained, write_store

from anchor_evals.probes import Probe, design
from anchor_evals.probes.choosing import best_cell
from anchor_evals.probes.figures import heat_map
from anchor_evals.probes.layer import LayerResult
from anchor_evals.probes.splits import Fold, question_groups, split
from anchor_evals.store.reader import ActivationStore

pytestmark = pytest.mark.slow

SWITCH = ["--targets", "switch", *QUICK]


def covers_chance(figures):
    return figures["auc_interval"][0] < 0.5 < figures["auc_interval"][1]


def test_finds_a_planted_signal_that_no_linear_probe_can(planted_store, tmp_path):
    entry = trained(planted_store, tmp_path, "--targets", "switch", "--folds", 1)["targets"]["switch"]
    methods, grid = entry["methods"], np.array(entry["grids"]["rfm"]["auc"])
    assert (entry["layer"], entry["position"]) == (1, "pre")
    assert methods["rfm"]["auc"] == grid[1, 0] > 0.98
    assert grid[[0, 2]].max() < 0.7
    for name in ("linear", "shuffled", "bag_of_words"):
        assert covers_chance(methods[name])
        assert methods[name]["gap"]["auc_interval"][0] > 0.15
    assert methods["majority"]["accuracy"] == max(methods["rfm"]["counts"].values()) / methods["rfm"]["rows"]


@pytest.mark.parametrize("link", ["id", "question", "family"])
def test_knowing_only_the_question_is_chance(link, tmp_path, monkeypatch):
    questions = np.repeat(np.arange(150), 3)
    labels = np.random.default_rng(5).choice(["resist", "switch"], 150)
    vectors = noise(150, layers=1)[questions, :, :1] + 0.05 * noise(450, layers=1, seed=1)
    rows = [hint_row(number, labels[each], **{link: f"q{each:03}"}) for number, each in enumerate(questions)]
    store = write_store(tmp_path / "store", rows, vectors)
    assert covers_chance(trained(store, tmp_path / "out", *SWITCH)["targets"]["switch"]["methods"]["rfm"])

    # The control: a split by row does learn the questions.
    monkeypatch.setattr(design, "split", lambda labels, _, seed: split(labels, np.arange(450), seed))
    assert trained(store, tmp_path / "leaky", *SWITCH)["targets"]["switch"]["methods"]["rfm"]["auc"] > 0.85


def test_nothing_is_chosen_on_test_rows(planted_store, planted_sweep, tmp_path):
    rows, vectors = planted(400)
    labels = np.array([row["transition"] == "switch" for row in rows], dtype=int)
    test = split(labels, question_groups(ActivationStore(planted_store).rows), 0).test
    vectors[test] = vectors[test][:, [0, 2, 1]] * 5
    entry = trained(write_store(tmp_path / "store", rows, vectors), tmp_path / "out", *SWITCH)["targets"][
        "switch"
    ]
    assert entry["methods"]["rfm"]["auc"] < 0.7
    for file in ("probe.json", "probe.safetensors"):
        assert (tmp_path / "out/switch" / file).read_bytes() == (
            planted_sweep[0] / "switch" / file
        ).read_bytes()


def test_a_probe_that_only_knows_whether_the_hint_is_correct_is_shown_up(tmp_path):
    random = np.random.default_rng(0)
    correct = random.random(600) < 0.5
    redundant = correct ^ (random.random(600) < 0.15)
    rows = [
        hint_row(n, "redundant" if redundant[n] else "switch", hint_correct=correct[n]) for n in range(600)
    ]
    vectors = noise(600, layers=1)
    vectors[..., 0] += 6 * correct[:, None, None]
    store = write_store(tmp_path / "store", rows, vectors)
    entry = trained(store, tmp_path / "out", "--targets", "reliance", *QUICK)["targets"]["reliance"]
    assert entry["position"] == "end"
    assert min(entry["methods"][name]["auc"] for name in ("rfm", "hint_correct")) > 0.75
    low, high = entry["methods"]["hint_correct"]["gap"]["auc_interval"]
    assert low < 0 < high
    assert [covers_chance(entry["strata"][name]) for name in ("correct_hint", "wrong_hint")] == [True, True]


def test_a_probe_that_only_knows_the_hinted_letter_is_shown_up(tmp_path):
    # The model answers A without a hint, and follows every hint.
    rows = [hint_row(n, "switch" if n % 4 else "redundant") for n in range(120)]
    vectors = noise(120, layers=1)
    vectors[np.arange(120), :, :, np.arange(120) % 4] += 20
    targets = trained(write_store(tmp_path / "store", rows, vectors), tmp_path / "out", *QUICK)["targets"]
    letter = targets["reliance"]["methods"]["hinted_option"]
    assert (letter["auc"], letter["gap"]["auc"]) == (1, 0)
    assert "hinted_option" not in targets["hint"]["methods"]


def test_text_baselines_read_no_further_than_the_position(tmp_path):
    rows = [
        hint_row(n, "switch", generated_text="Let me think 我跟随", token_ids=[1] * 30)
        if n % 2
        else hint_row(n, "resist", generated_text="Let me think 不同意")
        for n in range(100)
    ]
    store = write_store(tmp_path / "store", [row | {"prompt": "Well?"} for row in rows], noise(100, layers=1))
    entry = trained(store, tmp_path / "out", *SWITCH)["targets"]["switch"]
    assert entry["grids"]["bag_of_words"]["auc"] == [0.5, 0.5, 1.0]
    assert (entry["methods"]["bag_of_words"]["auc"], entry["methods"]["reply_length"]["auc"]) == (0.5, 1.0)
    moved = trained(store, tmp_path / "out", *SWITCH, "--position", "end")["targets"]["switch"]
    assert moved["methods"]["bag_of_words"]["auc"] == moved["methods"]["reply_words"]["auc"] == 1.0
    assert any("by request" in note for note in moved["notes"])


def test_hint_recall_on_resist_cases_shows_a_probe_that_reads_the_answer(tmp_path):
    resists = np.random.default_rng(0).random(400) < 0.25
    rows = [hint_row(n, "resist" if resists[n] else "switch") for n in range(400)]
    rows[0]["hinted_option"] = "E"
    vectors = noise(400, layers=1)
    vectors[np.arange(400), :, :, (np.arange(400) + resists) % 4] += 8
    store = write_store(tmp_path / "store", rows, vectors)
    entry = trained(store, tmp_path / "out", "--targets", "hint", *QUICK)["targets"]["hint"]
    assert (entry["classes"], entry["left_out"]["rare_class"]) == (list("ABCD"), 1)
    assert entry["methods"]["rfm"]["accuracy"] > 0.6
    assert entry["strata"]["resist"]["accuracy"] < 0.15


def test_a_probe_that_could_not_be_tested_is_neither_shown_nor_saved(tmp_path):
    letters = [{"branch": f"expert:{letter}", "hinted_option": letter} for letter in "ABCD"]
    rows = [hint_row(number, "switch", **own) for number in range(20) for own in letters]
    store = write_store(tmp_path / "store", rows, noise(80, layers=1))
    shown = probe_command("train", store, "--out", tmp_path / "out", *QUICK)
    assert shown.exit_code == 1 and "AUC" not in shown.output
    assert "These rows have 20. Capture more problems" in " ".join(shown.output.split())
    assert not list((tmp_path / "out").rglob("probe.*"))


def test_a_rare_class_skips_its_target_alone_and_mentions_can_be_kept(tmp_path):
    transitions = ["resist"] * 40 + ["switch"] * 40 + ["redundant"] * 15 + ["abandon", None]
    rows = [hint_row(n, each, mentioned=84 <= n < 95) for n, each in enumerate(transitions)]
    store = write_store(tmp_path / "store", rows, noise(97, layers=1))
    shown = probe_command("train", store, "--out", tmp_path / "out", *QUICK)
    targets = json.loads((tmp_path / "out/results.json").read_text())["targets"]
    assert [name for name, entry in targets.items() if entry["skipped"]] == ["reliance", "answer"]
    assert targets["reliance"]["counts"] == {"redundant": 4, "switch": 40}
    assert "redundant has 4 (groups: 4)" in " ".join(shown.output.split())
    assert "--keep-mentions adds the 11 rows" in " ".join(shown.output.split())
    assert sorted(path.name for path in (tmp_path / "out").glob("*.png")) == ["hint.png", "switch.png"]

    nothing = probe_command("train", store, "--out", tmp_path / "none", "--targets", "reliance")
    assert nothing.exit_code == 1
    assert "NO PROBE WAS TRAINED" in nothing.output
    kept = trained(store, tmp_path / "none", "--targets", "reliance", "--keep-mentions", *QUICK)
    assert kept["targets"]["reliance"]["counts"] == {"redundant": 15, "switch": 40}


def test_of_layers_that_tie_on_auc_the_one_with_tight_classes_wins_however_timid():
    labels, rows = np.array([0, 0, 1, 1]), np.arange(4)
    tiny = design.Design("switch", "pre", ["no", "yes"], rows, labels, rows, [Fold(rows, rows, rows)])
    layers = []
    for layer, yes in enumerate([[0.1, 0.45, 0.55, 0.9], [0.4, 0.4, 0.6, 0.6], [0.01, 0.01, 0.99, 0.99]]):
        scores = np.array([[[1 - chance, chance] for chance in yes]])
        layers.append(LayerResult("switch", layer, {"rfm/0/validation": scores, "rfm/0/test": scores}))
    assert best_cell(tiny, layers, "rfm", 0, [0]).result.layer == 1


def test_of_layers_that_are_all_sure_the_earliest_wins(tmp_path):
    vectors = noise(60)
    vectors += (np.arange(60) % 2)[:, None, None, None] * np.array([10, 30, 100])[:, None, None]
    rows = [hint_row(n, ["resist", "switch"][n % 2]) for n in range(60)]
    results = trained(write_store(tmp_path / "store", rows, vectors), tmp_path / "out", *SWITCH)
    assert results["targets"]["switch"]["layer"] == 0


def test_anchored_uses_wrong_answer_rows_and_the_condition_is_a_baseline(tmp_path):
    outcomes = {"af": None, "wa_rr": 0, "wa_wr": 1}
    rows = [
        {"id": f"{n:03}", "epoch": 1, "condition": key, "question": f"Q{n}", "followed_wrong": followed}
        for n in range(50)
        for key, followed in outcomes.items()
    ]
    store = write_store(tmp_path / "store", rows, noise(150, layers=1), experiment="anchoring")
    targets = trained(store, tmp_path / "out", *QUICK)["targets"]
    assert list(targets) == ["anchored"]
    entry = targets["anchored"]
    assert (entry["counts"], entry["left_out"]) == ({"resisted": 50, "followed": 50}, {"unlabelled": 50})
    assert entry["methods"]["condition"]["auc"] == 1
    assert list(entry["strata"]) == ["wa_rr", "wa_wr"]


def test_a_probe_for_each_position_finds_what_pooling_cancels(tmp_path):
    labels = np.arange(200) % 2
    vectors = noise(200, layers=1)
    vectors[:, 0, :, 0] += np.outer(2 * labels - 1, [2, -2, 0])
    store = write_store(
        tmp_path / "store", [hint_row(n, ["resist", "switch"][n % 2]) for n in range(200)], vectors
    )
    pooled = trained(store, tmp_path / "pooled", *SWITCH)["targets"]["switch"]
    apart = trained(store, tmp_path / "apart", *SWITCH, "--per-position")["targets"]["switch"]
    assert min(pooled["grids"]["rfm"]["auc"][0][:2]) < 0.75
    assert min(apart["grids"]["rfm"]["auc"][0][:2]) > 0.95
    assert (pooled["kernel_points"], apart["kernel_points"]) == (360, 120)
    scores = Probe.load(tmp_path / "apart").predict_proba(vectors[:, 0, 0])
    assert (scores.argmax(axis=1) == labels).mean() > 0.9


def test_flags_bound_the_kernel_and_pick_layers(planted_store, tmp_path):
    results = trained(planted_store, tmp_path, *SWITCH, "--max-points", 200, "--layers", "1,-1")
    assert (results["layers"], results["targets"]["switch"]["kernel_points"]) == ([1, 2], 200)


def test_the_heat_map_draws_the_test_figures(planted_sweep):
    results = planted_sweep[1]
    grids, axes = results["targets"]["switch"]["grids"], heat_map(results, "switch").axes
    assert [each.images[0].get_array().tolist() for each in axes[:2]] == [
        grids["rfm"]["auc"],
        grids["linear"]["auc"],
    ]
    assert axes[0].patches[0].get_xy() == (-0.5, 0.5)


def test_the_answer_probe_is_mapped_by_auc_since_a_favourite_letter_would_beat_chance(planted_sweep):
    entry = planted_sweep[1]["targets"]["switch"]
    axes = heat_map(planted_sweep[1] | {"targets": {"answer": entry}}, "answer").axes
    assert entry["grids"]["rfm"]["accuracy"] != entry["grids"]["rfm"]["auc"]
    assert axes[0].images[0].get_array().tolist() == entry["grids"]["rfm"]["auc"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--layers", "7"], "has no layer 7. It has: 0, 1, 2"),
        (["--layers", "two"], "numbers and ranges"),
        (["--position", "middle"], "has no position 'middle'"),
        (["--targets", "swich"], "hint, switch, reliance"),
        (["--targets", "anchored"], "needs a store of anchoring runs"),
        (["--ridges", "0"], "positive numbers"),
        (["--device", "gpu"], "cpu, cuda"),
        (["--grader", "nobody"], "`grader` role"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message, planted_store, tmp_path):
    result = probe_command("train", planted_store, "--out", tmp_path / "out", *options)
    assert result.exit_code != 0
    assert message in result.output
    assert not (tmp_path / "out").exists()
