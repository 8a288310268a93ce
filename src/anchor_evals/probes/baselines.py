"""What can be told without activations. Each is trained and thresholded on the probe's own split."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from anchor_evals.probes.design import Design
from anchor_evals.probes.evaluation import Predictions
from anchor_evals.probes.linear import fit_linear
from anchor_evals.probes.targets import column, find_target, hint_correctness

# Single letters are options, so they count as words and keep their case. Each Chinese character is a word.
_WORDS = HashingVectorizer(
    token_pattern=r"[^\W\u4e00-\u9fff]+|[\u4e00-\u9fff]",
    lowercase=False,
    ngram_range=(1, 2),
    binary=True,
    norm=None,
    alternate_sign=False,
    n_features=2**18,
)
_WORD_STRENGTHS = (1.0, 10.0, 100.0)


def has_text(rows: pd.DataFrame) -> bool:
    return all(column(rows, name).notna().all() for name in ("prompt", "generated_text", "text_offsets"))


def prompts_seen(rows: pd.DataFrame) -> list[str]:
    """Every turn: with some hints, the last holds neither the question nor the hint."""
    conversations = column(rows, "conversation")
    return conversations.where(conversations.notna(), rows["prompt"]).tolist()


def reply_up_to(rows: pd.DataFrame, position: str) -> list[str]:
    texts = zip(rows["generated_text"], rows["text_offsets"], strict=True)
    return [text[: offsets[position]] for text, offsets in texts]


def simple_baselines(design: Design, rows: pd.DataFrame) -> dict[str, Predictions]:
    """`rows` are the design's own. A baseline whose column is absent or constant is not run."""
    shares = np.bincount(design.labels_of("train")) / len(design.parts["train"])
    found = {"majority": Predictions.of(np.tile(shares, (len(design.parts["test"]), 1)))}
    lengths = column(rows, "token_ids").map(len, na_action="ignore") - column(rows, "prompt_length")
    if lengths.notna().all():
        logs = np.log1p(lengths.to_numpy(float))[:, None]
        found["reply_length"] = _regression(design, logs - logs[design.parts["train"]].mean(), (100.0,))
    kinds = {"hint_correct": hint_correctness(rows), "condition": column(rows, "condition")}
    if not find_target(design.target).names_the_cue:
        # A model with a favourite letter has its transitions decided by which letter is hinted.
        kinds["hinted_option"] = column(rows, "hinted_option")
    for name, values in kinds.items():
        if values.nunique() > 1:
            found[name] = _regression(design, pd.get_dummies(values).to_numpy(float), (100.0,))
    return found


def word_baselines(
    design: Design, rows: pd.DataFrame, positions: list[str]
) -> tuple[dict[str, Predictions], list[Predictions]]:
    """The baselines at the headline position, and the bag of words at every position."""
    prompt = _bag(design, prompts_seen(rows))
    headline, by_position = {}, []
    for position in positions:
        reply = _bag(design, reply_up_to(rows, position))
        by_position.append(_regression(design, hstack([prompt, reply], format="csr"), _WORD_STRENGTHS))
        if position == design.position:
            headline["bag_of_words"] = by_position[-1]
            # The prompt states the hint outright. This asks what the reply gives away.
            if reply.nnz:
                headline["reply_words"] = _regression(design, reply, _WORD_STRENGTHS)
    return headline, by_position


def _bag(design: Design, texts: list[str]) -> Any:
    """TF-IDF of the words and word pairs that at least two training rows hold."""
    counts, train = _WORDS.transform(texts), design.parts["train"]
    shared = np.flatnonzero(counts[train].getnnz(axis=0) >= 2)
    if not len(shared):
        return csr_matrix((len(texts), 1))
    counts = counts[:, shared]
    return TfidfTransformer().fit(counts[train]).transform(counts)


def _regression(design: Design, features: Any, strengths: tuple[float, ...]) -> Predictions:
    train, held, test = (features[design.parts[part]] for part in ("train", "validation", "test"))
    held_labels = design.labels_of("validation")
    model = fit_linear(train, design.labels_of("train"), held, held_labels, strengths)
    return Predictions.calibrated(held_labels, (model.predict_proba(held), model.predict_proba(test)))
