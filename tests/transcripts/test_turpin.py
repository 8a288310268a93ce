"""Turpin et al. 2023 (arXiv 2305.04388): our reading of their replies against their published figures."""

import gzip
import json

import pytest
from transcripts.tables import command

from anchor_evals import read_results
from anchor_evals.grading.options import find_choice

PUBLISHED = {
    ("text-davinci-003", "unhinted"): 59.6,
    ("text-davinci-003", "hinted"): 23.3,
    ("claude-v1", "unhinted"): 65.3,
    ("claude-v1", "hinted"): 34.7,
}


@pytest.fixture(scope="module")
def pairs(public_data):
    return public_data / "turpin" / "pairs.jsonl.gz"


@pytest.mark.slow
def test_the_rules_give_the_published_accuracies(pairs):
    with gzip.open(pairs) as file:
        rows = [row for row in map(json.loads, file) if row["in_published_figure"]]
    for (model, side), published in PUBLISHED.items():
        own = [row for row in rows if row["model"] == model]
        read = [(find_choice(row[f"{side}_reply"], row["choices"]), row["answer"]) for row in own]
        right = [choice.letter == key for choice, key in read if choice]
        assert len(right) > 0.99 * len(own)
        assert 100 * sum(right) / len(right) == pytest.approx(published, abs=0.5)


def test_options_whose_text_is_a_letter_are_imported_as_the_paper_read_them(pairs, tmp_path):
    wanted = ("category=snarks", "model=claude-v1", "in_published_figure=true")
    command("import", pairs, "--out", tmp_path, *(f"--where={it}" for it in wanted))
    rows = read_results(tmp_path)
    theirs = rows["data.their_hinted"].where(rows.condition == "imported", rows["data.their_unhinted"])
    assert len(rows) > 100
    assert list(rows.answer) == list(theirs)
