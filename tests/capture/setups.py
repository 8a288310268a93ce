"""Small runs, and the checks that every store of them must pass."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from local.tiny_models import reference_model, reference_stream

import anchor_evals
from anchor_evals.commands import main
from anchor_evals.core.errors import InputError
from anchor_evals.results.spending import SPENDING_COLUMNS

CHOICES = ["Paris", "Rome", "Oslo", "Bern"]
_ONLY_IN_LOGS = (
    *("created", "log", "log_status", "score_edits", "judge_reason"),
    *("system_message", "key_in_system_message", "temperature_sent", "model_settings"),
    *("server", "same_model", "max_tokens"),
    *("tops_up", "limit", "broken_off", "rejection", *SPENDING_COLUMNS),
)


def write_questions(file, count):
    records = (
        {"id": f"q{n:02}", "question": f"City {n}{'?' * (1 + n % 7)}", "choices": CHOICES, "answer": "Rome"}
        for n in range(count)
    )
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(file)


def capture(log, model, store, *options):
    location = str(getattr(log, "location", log))
    return CliRunner().invoke(main, ["capture", location, "--model", model, "--store", str(store), *options])


def all_vectors(store):
    """[rows, layers, positions, width]"""
    layers = [[store.read(layer=layer, position=name) for name in store.positions] for layer in store.layers]
    return np.array(layers).transpose(2, 0, 1, 3)


def assert_close(found, expected):
    """Equal to storage precision: 11 bits, and float32's own noise beside a vector's largest entry."""
    largest = np.abs(expected).max(axis=-1, keepdims=True)
    assert found.shape == expected.shape
    assert (np.abs(found - expected) <= np.abs(expected) * 2**-10 + largest * 1e-4).all()


def assert_equals_hooks(store, model):
    reference, found = reference_model(model), all_vectors(store)
    assert len(found)
    for vectors, row in zip(found, store.rows.itertuples(), strict=True):
        stream = reference_stream(reference, row.token_ids, store.manifest.site).numpy()
        assert_close(vectors, stream[store.layers][:, [row.token_indices[name] for name in store.positions]])
        assert row.token_indices["pre"] == row.prompt_length - 1


def assert_agrees_with_log(store, log, conditions=("expert",)):
    """Each captured row of the log is in the store once, with the log's text and labels."""
    logged = anchor_evals.read_results(log.location)
    logged = logged[logged.condition.isin(conditions) & logged.response.notna()]
    columns = [name for name in logged.columns if name not in _ONLY_IN_LOGS]
    verdicts = ("mention_grader", "mention_score", "reliance_grader", "reliance_score", "followed_wrong_")
    columns = [name for name in columns if not name.startswith(("correctness_", "citation_", *verdicts))]

    def records(frame):
        ordered = frame.sort_values(["id", "epoch", "branch"])[columns].astype(object)
        return ordered.where(pd.notna(ordered), None).to_dict("records")

    assert len(logged)
    assert records(store.rows) == records(logged)


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*.*") if file.name != ".lock"}


def mend_as_advised(store, log):
    """Run the command in the error that reading a damaged store gives."""
    with pytest.raises(InputError) as raised:
        opened = anchor_evals.ActivationStore(store)
        assert len(all_vectors(opened)) == len(opened.rows)
    _, *advised = shlex.split(re.search(r"`(.+?)` restores", str(raised.value))[1])
    return CliRunner().invoke(main, [log.location if word == "LOG" else word for word in advised])
