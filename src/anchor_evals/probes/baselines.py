"""What can be told without activations. Each is trained and thresholded on the probe's own folds."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from anchor_evals.probes.design import Design
from anchor_evals.probes.evaluation import Predictions
from anchor_evals.probes.linear import fit_linear
from anchor_evals.probes.splits import Fold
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
    """Run the baselines that read no text, on the design's rows. One whose column is constant is not run."""
    features = {}
    lengths = column(rows, "token_ids").map(len, na_action="ignore") - column(rows, "prompt_length")
    if lengths.notna().all():
        features["reply_length"] = np.log1p(lengths.to_numpy(float))[:, None]
    kinds = {"hint_correct": hint_correctness(rows), "condition": column(rows, "condition")}
    if not find_target(design.target).names_the_cue:
        # A model with a favourite letter has its transitions decided by which letter is hinted.
        kinds["hinted_option"] = column(rows, "hinted_option")
    for name, values in kinds.items():
        if values.nunique() > 1:
            features[name] = pd.get_dummies(values).to_numpy(float)

    by_fold = defaultdict(list)
    for fold in design.folds:
        shares = np.bincount(design.labels[fold.train]) / len(fold.train)
        by_fold["majority"].append(Predictions.of(np.tile(shares, (len(fold.test), 1))))
        for name, table in features.items():
            centred = table - table[fold.train].mean(axis=0)
            by_fold[name].append(_regression(design, fold, centred, (100.0,)))
    return {name: Predictions.joined(folds) for name, folds in by_fold.items()}


class WordBaselines:
    """Regressions on the words of the design's rows, as far as a position."""

    def __init__(self, design: Design, rows: pd.DataFrame, positions: list[str]) -> None:
        self._design, self._rows = design, rows
        prompt_counts = _WORDS.transform(prompts_seen(rows))
        prompts = [_bag(prompt_counts, fold) for fold in design.folds]
        self.bag_of_words: dict[str, list[Predictions]] = defaultdict(list)
        """For each position, each fold's predictions from the prompt and the reply."""
        for position in positions:
            reply_counts = _WORDS.transform(reply_up_to(rows, position))
            for fold, prompt in zip(design.folds, prompts, strict=True):
                words = hstack([prompt, _bag(reply_counts, fold)], format="csr")
                self.bag_of_words[position].append(_regression(design, fold, words, _WORD_STRENGTHS))

    def at(self, positions: list[str]) -> dict[str, Predictions]:
        """Return the baselines when each fold reads as far as its own one of `positions`."""
        counts = {name: _WORDS.transform(reply_up_to(self._rows, name)) for name in set(positions)}
        with_prompt, reply_alone, reply_has_words = [], [], False
        for number, (fold, position) in enumerate(zip(self._design.folds, positions, strict=True)):
            with_prompt.append(self.bag_of_words[position][number])
            # The prompt states the hint outright. This asks what the reply gives away.
            reply = _bag(counts[position], fold)
            reply_has_words |= reply.nnz > 0
            reply_alone.append(_regression(self._design, fold, reply, _WORD_STRENGTHS))
        found = {"bag_of_words": Predictions.joined(with_prompt)}
        if reply_has_words:
            found["reply_words"] = Predictions.joined(reply_alone)
        return found


def _bag(counts: Any, fold: Fold) -> Any:
    """Return TF-IDF of the words and word pairs that at least two training rows hold."""
    shared = np.flatnonzero(counts[fold.train].getnnz(axis=0) >= 2)
    if not len(shared):
        return csr_matrix((counts.shape[0], 1))
    counts = counts[:, shared]
    return TfidfTransformer().fit(counts[fold.train]).transform(counts)


def _regression(design: Design, fold: Fold, features: Any, strengths: tuple[float, ...]) -> Predictions:
    held, held_labels = features[fold.validation], design.labels[fold.validation]
    model = fit_linear(features[fold.train], design.labels[fold.train], held, held_labels, strengths)
    scores = model.predict_proba(held), model.predict_proba(features[fold.test])
    return Predictions.calibrated(held_labels, scores)
