"""The second look: the position that validation rows choose."""

import json

import numpy as np
from cli import CHECKOUT
from probes.stores import QUICK, hint_row, noise, probe_command, write_store

from anchor_evals.probes.figures import heat_map
from anchor_evals.report.probes import read_probe_results

LABELS = np.arange(160) % 2


def train(folder, vectors, *options, replies=("Let me think about it",) * 2):
    """The `switch` target's entry, and what the terminal showed."""
    rows = []
    for number, label in enumerate(LABELS):
        columns = {"prompt": "Well?", "hinted_option": "A", "generated_text": replies[label]}
        rows.append(hint_row(number, ["resist", "switch"][label], **columns))
    store = write_store(folder / "store", rows, vectors)
    shown = probe_command("train", store, "--out", folder / "out", "--targets", "switch", *QUICK, *options)
    results = json.loads((folder / "out/results.json").read_text())
    return results["targets"]["switch"], " ".join(shown.output.split())


def signal_in_the_middle():
    vectors = noise(160, layers=2)
    vectors[:, 1, 1, 0] += 8 * LABELS - 4
    return vectors


def test_a_signal_at_another_position_is_in_the_headline(tmp_path):
    entry, shown = train(tmp_path, signal_in_the_middle())
    best = entry["best_position"]
    assert (entry["position"], entry["verdict"]) == ("pre", "chance")
    assert (best["position"], best["layer"], best["verdict"]) == ("frac50", 1, "above_baselines")
    assert (
        "more than every baseline about: switch (at its best position, 50% through the reasoning)." in shown
    )


def test_the_best_position_must_beat_the_words_up_to_there(tmp_path):
    entry, shown = train(tmp_path, signal_in_the_middle(), replies=("I resist it today", "I follow it today"))
    assert entry["methods"]["bag_of_words"]["auc"] == 0.5
    assert entry["best_position"]["methods"]["reply_words"]["auc"] == 1
    assert (
        "beat chance on switch (at its best position, 50% through the reasoning), but are not shown" in shown
    )


def test_noise_beats_chance_at_neither_position(tmp_path):
    entry, shown = train(tmp_path, noise(160, layers=2))
    assert entry["verdict"] == entry["best_position"]["verdict"] == "chance"
    assert "No probe clearly beats chance, at the position fixed in advance or at its best one." in shown


def test_results_of_format_1_are_shown_as_one_look():
    (results,), notices = read_probe_results([CHECKOUT / "tests/fixtures/7a74026/probes/results.json"])
    entry = results.data["targets"]["switch"]
    assert (notices, entry["folds"], entry["best_position"]) == ([], 1, None)
    assert results.summary.headline == "Activations tell more than every baseline about: switch."
    assert len(heat_map(results.data, "switch").axes[0].patches) == 1
