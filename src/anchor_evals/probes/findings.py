"""One target's entry in `results.json`, and its saved probe, from the layers of a finished sweep."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from anchor_evals.probes.baselines import WordBaselines, has_text, prompts_seen, reply_up_to, simple_baselines
from anchor_evals.probes.choosing import GridCell, best_cell, predictions_at
from anchor_evals.probes.design import Design
from anchor_evals.probes.evaluation import HeldOut, Predictions
from anchor_evals.probes.layer import FoldScores, LayerFitter, LayerResult
from anchor_evals.probes.metrics import auc, best_threshold
from anchor_evals.probes.results import verdict
from anchor_evals.probes.saved import Card, Probe
from anchor_evals.probes.splits import question_keys
from anchor_evals.probes.targets import column, find_target

if TYPE_CHECKING:
    from anchor_evals.asking.roles import Role

TWO_LOOKS_LEVEL = 0.975
"""Two positions are tested, and they share the 5% of intervals that may miss."""


class TestedSweep:
    """Test labels are read here and nowhere before.

    The probe gets two looks: at the position fixed in advance, and at the one that validation rows choose.
    A look is a list with one cell of the grid for each fold.
    """

    def __init__(
        self,
        fitter: LayerFitter,
        design: Design,
        layers: list[LayerResult],
        rows: pd.DataFrame,
        grader: "Role | None",
    ) -> None:
        self.fitter, self.design, self.layers, self.rows = fitter, design, layers, rows
        self._positions = fitter.store.positions
        self._test = HeldOut.of(design, fitter.settings.seed)
        self._notes = self._test.cautions() + self._row_notes()

        headline, everywhere = self._positions.index(design.position), range(len(self._positions))
        folds = range(len(design.folds))
        self._fixed = [best_cell(design, layers, "rfm", fold, [headline]) for fold in folds]
        self._best = [best_cell(design, layers, "rfm", fold, everywhere) for fold in folds]
        self._shuffled_runs = self._run_shuffles()
        self._simple = simple_baselines(design, rows)
        self._words, self._grader = None, None
        if has_text(rows):
            self._words, self._grader = WordBaselines(design, rows, self._positions), grader
        else:
            self._notes.append("These rows hold no text, so no baseline read any.")
        self._monitored: dict[tuple[int, str], np.ndarray] = {}

    def probe(self) -> Probe:
        """Fit the first fold's probe. It never sees that fold's test rows, which later runs can use."""
        design, store, fold = self.design, self.fitter.store, self.design.folds[0]
        result = self._fixed[0].result
        model, directions = self.fitter.final(design, result)
        held = store.read(layer=result.layer, position=design.position, rows=design.rows[fold.validation])
        used = self.rows.iloc[np.concatenate([fold.train, fold.validation])]
        card = Card(
            target=design.target,
            classes=design.classes,
            model=store.manifest.model,
            revision=store.manifest.revision,
            dtype=store.manifest.dtype,
            site=store.manifest.site,
            layer=result.layer,
            position=design.position,
            threshold=best_threshold(design.labels[fold.validation], model.predict_proba(held)),
            keep_mentions=self.fitter.settings.keep_mentions,
            bandwidth=model.bandwidth_,
            ridge=model.ridge_,
            iteration=model.iteration_,
            seen=sorted({key for keys in question_keys(used) for key in keys}),
        )
        return Probe(card, model.machine_, directions)

    def entry(self) -> dict[str, Any]:
        design = self.design
        methods = self._methods(self._fixed, self._test, self._grader)
        shown, best_position = verdict(methods), None
        if len(self._positions) > 1:
            corrected = replace(self._test, level=TWO_LOOKS_LEVEL)
            if shown != "chance":
                shown = verdict(self._methods(self._fixed, corrected, self._grader))
            best_position = self._best_position(corrected)
        strata = find_target(design.target).stratum(self.rows.iloc[design.tested])
        return {
            "layer": self._fixed[0].result.layer,
            "position": design.position,
            "folds": len(design.folds),
            "fold_layers": [cell.result.layer for cell in self._fixed],
            "methods": methods,
            "verdict": shown,
            "best_position": best_position,
            "strata": self._test.by_stratum(predictions_at(design, "rfm", self._fixed), strata),
            "grids": self._grids(),
            "notes": self._notes,
        }

    def _best_position(self, test: HeldOut) -> dict[str, Any]:
        """Test each fold's own choice, and name the choice that most folds made."""
        methods = self._methods(self._best, test, None)
        # A grader costs money, and only a probe that leads every other baseline has a claim for it to undo.
        if self._grader is not None and verdict(methods) == "above_baselines":
            methods = self._methods(self._best, test, self._grader)
        choices = [(cell.result.layer, self._positions[cell.place]) for cell in self._best]
        position = Counter(name for _, name in choices).most_common(1)[0][0]
        layer = Counter(layer for layer, name in choices if name == position).most_common(1)[0][0]
        return {
            "position": position,
            "layer": layer,
            "fold_choices": [list(choice) for choice in choices],
            "methods": methods,
            "verdict": verdict(methods),
        }

    def _methods(self, look: list[GridCell], test: HeldOut, grader: "Role | None") -> dict[str, Any]:
        """Return the figures of the RFM and of each baseline, all at the look's positions."""
        design, positions = self.design, [self._positions[cell.place] for cell in look]
        linear, shuffled = [], []
        for number, (fold, cell) in enumerate(zip(design.folds, look, strict=True)):
            linear.append(best_cell(design, self.layers, "linear", number, [cell.place]))
            runs = self._shuffled_runs[number, cell.result.layer][cell.place]
            shuffled.append(Predictions.calibrated(design.labels[fold.validation], *runs))
        baselines = {
            "linear": predictions_at(design, "linear", linear),
            "shuffled": Predictions.joined(shuffled),
            **self._simple,
        }
        if self._words is not None:
            baselines |= self._words.at(positions)

        probe = predictions_at(design, "rfm", look)
        methods = {"rfm": test.figures(probe)}
        for name, baseline in baselines.items():
            methods[name] = test.figures(baseline, probe)
        methods["linear"]["layer"] = linear[0].result.layer
        if grader is not None:
            scores = self._monitor_scores(grader, positions)
            scored = ~np.isnan(scores[:, 0])
            methods["monitor"] = test.on(scored).figures(Predictions.of(scores[scored]), probe.on(scored))
            methods["monitor"] |= {"model": str(grader.model), "unscored": int((~scored).sum())}
        return methods

    def _run_shuffles(self) -> dict[tuple[int, int], dict[int, list[FoldScores]]]:
        """Return the shuffled-label runs by fold and layer, and then by place."""
        places, results = defaultdict(set), {result.layer: result for result in self.layers}
        for look in (self._fixed, self._best):
            for fold, cell in enumerate(look):
                places[fold, cell.result.layer].add(cell.place)
        runs = {}
        for (fold, layer), wanted in places.items():
            runs[fold, layer] = self.fitter.shuffled(self.design, fold, results[layer], wanted)
        return runs

    def _monitor_scores(self, grader: "Role", positions: list[str]) -> np.ndarray:
        """Have the grader read each fold's test rows up to that fold's position, and no text twice."""
        from anchor_evals.probes.monitor import monitor_scores

        design, wanted = self.design, []
        for fold, position in zip(design.folds, positions, strict=True):
            wanted += [(row, position) for row in fold.test.tolist()]
        unread = [key for key in wanted if key not in self._monitored]
        if unread:
            every_prompt = prompts_seen(self.rows)
            every_reply = {position: reply_up_to(self.rows, position) for position in positions}
            prompts = [every_prompt[row] for row, _ in unread]
            replies = [every_reply[position][row] for row, position in unread]
            scores, error = monitor_scores(
                grader, find_target(design.target), design.classes, prompts, replies
            )
            self._monitored.update(zip(unread, scores, strict=True))
            unscored = int(np.isnan(scores[:, 0]).sum())
            if unscored:
                self._notes.append(
                    f"The monitor left {unscored} of {len(unread)} test rows UNSCORED; its line covers the "
                    f"rest. {error or 'It gave no probabilities'}. The same command asks again, and keeps "
                    "the layers."
                )
        return np.stack([self._monitored[key] for key in wanted])

    def _grids(self) -> dict[str, dict[str, list[Any]]]:
        grids: dict[str, dict[str, list[Any]]] = {}
        for method in ("rfm", "linear"):
            lines = [self._grid_line(method, result) for result in self.layers]
            grids[method] = {name: [line[name] for line in lines] for name in lines[0]}
        if self._words is not None:
            by_position = self._words.bag_of_words
            grids["bag_of_words"] = self._line(
                [Predictions.joined(by_position[name]) for name in self._positions]
            )
        return grids

    def _grid_line(self, method: str, result: LayerResult) -> dict[str, list[float]]:
        design, predictions, validation_aucs = self.design, [], []
        for place in range(len(self._positions)):
            predictions.append(predictions_at(design, method, [GridCell(result, place)] * len(design.folds)))
            by_fold = []
            for number, fold in enumerate(design.folds):
                held = result.scores(method, number, place).validation
                by_fold.append(auc(design.labels[fold.validation], held))
            validation_aucs.append(float(np.mean(by_fold)))
        return self._line(predictions) | {"validation_auc": validation_aucs}

    def _line(self, by_position: list[Predictions]) -> dict[str, list[float]]:
        test = self._test
        return {
            "auc": [auc(test.labels, predictions.scores[0], test.folds) for predictions in by_position],
            "accuracy": [float((predictions.decisions == test.labels).mean()) for predictions in by_position],
        }

    def _row_notes(self) -> list[str]:
        notes = []
        if self.design.position != (usual := find_target(self.design.target).position):
            notes.append(
                f"The headline is at {self.design.position} by request, in place of {usual}. "
                "If a heat map of these rows suggested it, the figures are too high."
            )
        for flag, what in (
            ("cut_off", "were cut off, so their last positions are not the end of their reasoning"),
            ("forced", "stated no option, and gave theirs in a follow-up turn"),
            ("retokenised", "were tokenised again from text, so their tokens may not be those generated"),
        ):
            if count := int((column(self.rows, flag).astype(float) == 1).sum()):
                notes.append(f"{count} of {len(self.rows)} replies {what}.")
        if count := int((column(self.rows, "reasoning_tokens") == 0).sum()):
            notes.append(
                f"{count} of {len(self.rows)} replies answer before they reason: all their positions are pre."
            )
        if writer := self.fitter.store.manifest.run.get("text_model"):
            notes.append(f"The replies were written by {writer}, and replayed to get these activations.")
        return notes
