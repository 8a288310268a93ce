"""A saved probe on another store: a probability for every row, and figures on questions that it never saw."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anchor_evals.core.errors import InputError
from anchor_evals.core.files import write_atomically
from anchor_evals.core.formats import RELEASE
from anchor_evals.probes.evaluation import HeldOut, Predictions
from anchor_evals.probes.results import RESULTS_FORMAT, describe_store, verdict, write_json
from anchor_evals.probes.saved import Probe
from anchor_evals.probes.splits import question_groups, question_keys
from anchor_evals.probes.targets import column, find_target
from anchor_evals.store.reader import ActivationStore


def apply(probe: Probe, store: ActivationStore, out: Path | None, device: str = "cpu") -> dict[str, Any]:
    """Return the figures. With `out`, write them to `applied.json` and each row's score to `scores.jsonl`."""
    card, manifest, rows = probe.card, store.manifest, store.rows
    probe.check_model(manifest.model, manifest.revision, f"the store {store.path}")
    if manifest.site != card.site:
        raise InputError(
            f"This probe reads the site `{card.site}`, and {store.path} holds `{manifest.site}`. "
            f"Capture the run again at the site `{card.site}`."
        )
    if not len(store):
        raise InputError(f"{store.path} holds no rows. Fill it with the `activations` task first.")
    scores = probe.predict_proba(store.read(layer=card.layer, position=card.position), device)
    predictions = Predictions.of(scores, card.threshold)

    groups, known = question_groups(rows), set(card.seen)
    seen = np.isin(groups, groups[[not known.isdisjoint(keys) for keys in question_keys(rows)]])
    target = find_target(card.target)
    labels, left_out = target.labels(rows, card.keep_mentions)
    left_out["other_class"] = int((~labels.isin(card.classes)).sum())
    labels = labels[labels.isin(card.classes)]
    left_out["seen_in_training"] = int(seen[labels.index].sum())
    fresh = labels[~seen[labels.index]]
    numbers = fresh.index.to_numpy()
    codes = np.array([card.classes.index(label) for label in fresh], dtype=int)
    test, ours = HeldOut(card.classes, codes, groups[numbers], seed=0), predictions.on(numbers)

    figures, notes = test.figures(ours), []
    if left_out["seen_in_training"]:
        notes.append(
            f"{left_out['seen_in_training']} of {len(labels)} labelled rows share a question or family "
            "with those that the probe was trained or chosen on. They are scored, but are not in the figures."
        )
    if figures["auc"] is None:
        notes.append("Too few unseen questions have a label in each class, so there is NO AUC.")
    else:
        notes += test.cautions()
    if manifest.dtype != card.dtype:
        notes.append(
            f"The probe was trained on a {card.dtype} model, and this store is from {manifest.dtype}."
        )
    strata = test.by_stratum(ours, target.stratum(rows.iloc[numbers]))
    if (conditions := rows["condition"].iloc[numbers]).nunique() > 1:
        strata |= test.by_stratum(ours, conditions)
    results = {
        "format": RESULTS_FORMAT,
        "package_version": RELEASE,
        "probe": card.model_dump(exclude={"seen"}),
        "store": describe_store(store),
        "left_out": left_out,
        "methods": {"rfm": figures},
        "verdict": verdict({"rfm": figures}),
        "strata": strata,
        "notes": notes,
    }
    if out is not None:
        table = pd.DataFrame({name: column(rows, name) for name in ("id", "epoch", "condition", "branch")})
        table["probabilities"] = pd.Series(pd.DataFrame(scores, columns=card.classes).to_dict("records"))
        table["predicted"] = np.array(card.classes)[predictions.decisions[0]]
        table["label"], table["seen_in_training"] = target.label(rows), seen
        table["in_figures"] = table.index.isin(numbers)
        out.mkdir(parents=True, exist_ok=True)
        write_atomically(out / "scores.jsonl", table.to_json(orient="records", lines=True).encode())
        write_json(out / "applied.json", results)
    return results
