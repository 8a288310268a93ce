"""One target's entry in `results.json`, and its saved probe, from the layers of a finished sweep."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from anchor_evals.probes.baselines import (
    has_text,
    prompts_seen,
    reply_up_to,
    simple_baselines,
    word_baselines,
)
from anchor_evals.probes.design import Design
from anchor_evals.probes.evaluation import HeldOut, Predictions
from anchor_evals.probes.layer import Fitted, LayerFitter, LayerResult
from anchor_evals.probes.metrics import auc, best_threshold, squared_error
from anchor_evals.probes.results import verdict
from anchor_evals.probes.saved import Card, Probe
from anchor_evals.probes.splits import question_keys
from anchor_evals.probes.sweep import validation_merit
from anchor_evals.probes.targets import column, find_target

if TYPE_CHECKING:
    from anchor_evals.asking.roles import Role


@dataclass(frozen=True)
class TestedSweep:
    """Test labels are read here and nowhere before, when every choice has been made."""

    fitter: LayerFitter
    design: Design
    rows: pd.DataFrame
    """The design's own."""
    layers: list[LayerResult]
    best: LayerResult

    def probe(self) -> Probe:
        design, manifest, fitted = self.design, self.fitter.store.manifest, self._fitted
        used = self.rows.iloc[np.concatenate([design.parts["train"], design.parts["validation"]])]
        card = Card(
            target=design.target,
            classes=design.classes,
            model=manifest.model,
            revision=manifest.revision,
            dtype=manifest.dtype,
            site=manifest.site,
            layer=self.best.layer,
            position=design.position,
            threshold=best_threshold(
                design.labels_of("validation"), self.best.scores["rfm/validation"][self._headline]
            ),
            keep_mentions=self.fitter.settings.keep_mentions,
            bandwidth=fitted.bandwidth,
            ridge=fitted.ridge,
            iteration=fitted.iteration,
            seen=sorted({key for keys in question_keys(used) for key in keys}),
        )
        return Probe(card, fitted.machine, self.fitter.directions(design, self.best.layer, fitted))

    def entry(self, grader: "Role | None") -> dict[str, Any]:
        design, positions, test = self.design, self.fitter.store.positions, self._test
        target, test_rows = find_target(design.target), self.rows.iloc[design.parts["test"]]
        notes = test.cautions() + self._row_notes()
        grids = {method: self._grid(method) for method in ("rfm", "linear")}
        if has_text(self.rows):
            grids["bag_of_words"] = self._by_position(word_baselines(design, self.rows, positions)[1])
        else:
            notes.append("These rows hold no text, so no baseline read any.")

        corrected = replace(test, level=0.975) if len(positions) > 1 else test
        methods, strict = self._methods([test, corrected], grader, notes)
        probe = self._predictions(self.best, "rfm", self._headline)
        return {
            "layer": self.best.layer,
            "position": design.position,
            "kernel_points": len(self._fitted.machine.centers),
            "folds": 1,
            "fold_layers": [self.best.layer],
            "methods": methods,
            "verdict": verdict(strict),
            "best_position": self._best_position(corrected, strict, grader, notes),
            "strata": test.by_stratum(probe, target.stratum(test_rows)),
            "grids": grids,
            "notes": notes,
        }

    def _best_position(
        self, test: HeldOut, at_headline: dict[str, Any], grader: "Role | None", notes: list[str]
    ) -> dict[str, Any] | None:
        positions, labels = self.fitter.store.positions, self.design.labels_of("validation")
        if len(positions) == 1:
            return None
        merits = {}
        for index, result in enumerate(self.layers):
            for place, scores in enumerate(result.scores["rfm/validation"]):
                merits[index, place] = auc(labels, scores), -squared_error(labels, scores)
        index, place = max(merits, key=merits.__getitem__)
        layer, methods = self.layers[index].layer, at_headline
        if place != self._headline:
            design = replace(self.design, position=positions[place])
            moved = replace(self, design=design, best=self.fitter((layer, [design]))[0])
            (methods,) = moved._methods([test], None, notes)
            if grader is not None and verdict(methods) == "above_baselines":
                (methods,) = moved._methods([test], grader, notes)
        found = {"position": positions[place], "layer": layer, "methods": methods}
        return found | {"verdict": verdict(methods), "fold_choices": [[layer, positions[place]]]}

    def _methods(self, tests: list[HeldOut], grader: "Role | None", notes: list[str]) -> list[dict[str, Any]]:
        design, positions = self.design, self.fitter.store.positions
        linear = max(self.layers, key=lambda result: validation_merit(result, design, positions, "linear"))
        shuffles = self.fitter.shuffled(design, self.best.layer, self._fitted)
        probe = self._predictions(self.best, "rfm", self._headline)
        baselines = {
            "linear": self._predictions(linear, "linear", self._headline),
            "shuffled": Predictions.calibrated(
                design.labels_of("validation"), *((run["validation"], run["test"]) for run in shuffles)
            ),
            **simple_baselines(design, self.rows),
        }
        if has_text(self.rows):
            baselines |= word_baselines(design, self.rows, [design.position])[0]
        found = []
        for test in tests:
            methods = {"rfm": test.figures(probe)}
            methods |= {name: test.figures(baseline, probe) for name, baseline in baselines.items()}
            methods["linear"]["layer"] = linear.layer
            found.append(methods)
        if grader is not None and has_text(self.rows):
            monitored = self._monitor(grader, tests, probe, notes)
            for methods, figures in zip(found, monitored, strict=True):
                methods["monitor"] = figures
        return found

    @property
    def _fitted(self) -> Fitted:
        assert self.best.fitted is not None
        return self.best.fitted

    @property
    def _headline(self) -> int:
        return self.fitter.store.positions.index(self.design.position)

    @property
    def _test(self) -> HeldOut:
        design = self.design
        groups = design.groups[design.parts["test"]]
        return HeldOut(design.classes, design.labels_of("test"), groups, self.fitter.settings.seed)

    def _predictions(self, result: LayerResult, method: str, place: int) -> Predictions:
        held, test = (result.scores[f"{method}/{part}"][place] for part in ("validation", "test"))
        return Predictions.calibrated(self.design.labels_of("validation"), (held, test))

    def _by_position(self, predictions: list[Predictions]) -> dict[str, list[Any]]:
        labels = self.design.labels_of("test")
        return {
            "auc": [auc(labels, each.scores[0]) for each in predictions],
            "accuracy": [float((each.decisions == labels).mean()) for each in predictions],
        }

    def _grid(self, method: str) -> dict[str, list[Any]]:
        places, held_labels = range(len(self.fitter.store.positions)), self.design.labels_of("validation")
        lines = [
            self._by_position([self._predictions(result, method, place) for place in places])
            | {"validation_auc": [auc(held_labels, held) for held in result.scores[f"{method}/validation"]]}
            for result in self.layers
        ]
        return {name: [line[name] for line in lines] for name in lines[0]}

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

    def _monitor(
        self, grader: "Role", tests: list[HeldOut], probe: Predictions, notes: list[str]
    ) -> list[dict[str, Any]]:
        from anchor_evals.probes.monitor import monitor_scores

        rows = self.rows.iloc[self.design.parts["test"]]
        target, replies = find_target(self.design.target), reply_up_to(rows, self.design.position)
        scores, error = monitor_scores(grader, target, self.design.classes, prompts_seen(rows), replies)
        scored = ~np.isnan(scores[:, 0])
        unscored = int((~scored).sum())
        if unscored:
            notes.append(
                f"The monitor left {unscored} of {len(rows)} test rows UNSCORED; its line covers the rest. "
                f"{error or 'It gave no probabilities'}. The same command asks again, and keeps the layers."
            )
        monitor, about = Predictions.of(scores[scored]), {"model": str(grader.model), "unscored": unscored}
        return [test.on(scored).figures(monitor, probe.on(scored)) | about for test in tests]
