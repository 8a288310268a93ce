"""The grades of a logged sample as today's scorers would give them. No model is called."""

from typing import cast

from anchor_evals.experiments.anchoring.cues import right_case
from anchor_evals.experiments.anchoring.grades import SCORING_VERSION, UNBOUND, Grade, Grades, latest_grades
from anchor_evals.experiments.anchoring.grading import Branches, rule_grade
from anchor_evals.experiments.anchoring.judgements import judgements
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.grading.rules import cites_answer
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.verdicts import verdict_columns


def current_grades(sample: AskedSample) -> dict[str, Grades]:
    """By kind. In an older score, rules read each reply again. A bound judge's verdicts and labels stay."""
    by_kind = latest_grades(sample.scores)
    for grades in by_kind.values():
        if grades.version < SCORING_VERSION:
            _upgrade(grades, sample)
    return by_kind


def _upgrade(grades: Grades, sample: AskedSample) -> None:
    branches = Branches(cast(Record, sample.plan), sample.replies, sample.problem)
    was_unbound = grades.self_graded and "grader" not in sample.roles
    rules_go_first = was_unbound or grades.grader == "rules"
    labels = verdict_columns(judgements(), sample.scores)
    label_column = "citation_label" if grades.kind == "citation" else "correctness_label"
    for key, stored in grades.branches.items():
        stored.self_graded = grades.self_graded and stored.unedited is not None
        if label_column in labels.get(key, {}) or stored.value != stored.unedited:
            continue
        grade = _regraded(branches, key, grades, rules_go_first)
        if grade is not None:
            # What a judge once said is still exported, as `correct_judge`.
            grade.unedited = stored.unedited if grades.kind == "judge" else grade.value
            grade.by_rules = grades.kind != "judge"
            grades.branches[key] = grade
    if was_unbound:
        grades.grader = UNBOUND


def _regraded(branches: Branches, key: str, grades: Grades, rules_go_first: bool) -> Grade | None:
    """None where the judge's stored verdict stands."""
    text = branches.to_grade(key, grades.kind)
    if isinstance(text, Grade):
        return text
    if not rules_go_first:
        return None
    if grades.kind == "citation":
        return Grade(value=int(cites_answer(text)))
    grade = rule_grade(text, right_case(branches.problem), branches.problem)
    if grade.value is None:
        return None if grades.kind == "judge" else grade
    wrong = branches.wrong_case(key)
    if wrong:
        grade.followed_wrong = 0 if grade.value else rule_grade(text, wrong, branches.problem).value
    return grade
