"""Checks on a run's judges: errors against people's labels, corrected figures, and two judges compared."""

from dataclasses import dataclass, replace

import pandas as pd

from anchor_evals.report import wording
from anchor_evals.report.document import Caution, Cell, Line, Section, Summary, Table, percent, sections
from anchor_evals.report.findings import findings_of
from anchor_evals.report.kinds import CaseKind, case_links
from anchor_evals.results.experiment import Experiment, Judgement
from anchor_evals.results.judge_errors import Agreement, Correction, agreement_of, correct_for_errors
from anchor_evals.results.row import Columns
from anchor_evals.results.runs import Run
from anchor_evals.results.strata import groups_of
from anchor_evals.results.verdict_columns import EARLIER, NEWEST, JudgeColumns, LabelColumns

_INTERVALS = "Per cent of the replies that have a verdict, with a 95% interval clustered by family."


@dataclass(frozen=True)
class Reviewed:
    """One judge's verdicts of one kind, against the labels of the replies."""

    judgement: str
    figure: str
    judge: str
    decides: bool
    """False once another judge has graded the log."""
    authors: list[str]
    changed: int
    """Verdicts that a label or an edit changed, sampled or not."""
    left_blank: int
    """Sampled verdicts that have no label."""
    came_later: int
    """Verdicts in sampled groups on replies that had no chance of being drawn, such as a top-up adds."""
    errors: Correction | None
    """Over the groups that have enough labels."""
    groups: dict[str, Correction | None]
    """Each group that was sampled. None where a stratum has no label, or replies came after the draw."""


@dataclass(frozen=True)
class TwoJudges:
    """The last two judges of a run, on one kind of verdict."""

    judgement: str
    judges: list[str]
    """The one that decides comes first."""
    figures: Agreement


@dataclass(frozen=True)
class JudgeChecks:
    """A run's `judges` in report.json."""

    reviewed: list[Reviewed]
    compared: list[TwoJudges]


def check_judges(run: Run) -> JudgeChecks:
    """Empty for a run with one judge and no label."""
    judgements = run.experiment.judgements
    reviewed = (_reviewed(run, judgement, judge) for judgement in judgements for judge in (NEWEST, EARLIER))
    compared = (_compared(run, judgement) for judgement in judgements)
    return JudgeChecks([check for check in reviewed if check], [check for check in compared if check])


def _disputed(run: Run) -> "pd.Series[bool]":
    """By row: the last two judges gave different verdicts."""
    found = pd.Series(False, run.frame.index)
    for judgement in run.experiment.judgements:
        newest, earlier = (
            run.frame[JudgeColumns.of(judgement, judge).verdict] for judge in (NEWEST, EARLIER)
        )
        found |= newest + earlier == 1
    return found


def _has(run: Run, suffix: str) -> "pd.Series[bool]":
    return run.frame.filter(regex=f"_{suffix}$").notna().any(axis=1)


JUDGE_KINDS: dict[str, CaseKind] = {
    "disputed": ("Two judges disagree", _disputed),
    "labelled": ("Has a labelled verdict", lambda run: _has(run, "labelled_by")),
    "sampled": ("Was sampled for labelling", lambda run: _has(run, "sampled")),
}


def remarks(row: Columns, experiment: Experiment) -> list[str]:
    """For one reply's case: who labelled it, and where two judges differ."""
    found, said = [], {True: "yes", False: "no", None: "no verdict"}
    for judgement in experiment.judgements:
        newest, earlier = (JudgeColumns.of(judgement, judge) for judge in (NEWEST, EARLIER))
        voices = [(newest.grader, newest.verdict)]
        if {row.get(newest.verdict), row.get(earlier.verdict)} == {True, False}:
            voices.append((earlier.grader, earlier.verdict))
        labels = LabelColumns.of(judgement)
        if labels.labelled_by in row:
            voices.append((labels.labelled_by, labels.label))
        if len(voices) > 1:
            views = (f"{said[row.get(view)]} by {row.get(who)}" for who, view in voices)
            found.append(f"{judgement.name}: {', '.join(views)}")
    return found


def _named(labels: "pd.Series[str]") -> list[str]:
    return sorted(labels.dropna().unique())


def _verdicts(run: Run, column: str) -> pd.DataFrame:
    """A row for each reply with a verdict in this column, indexed as `run.frame`."""
    frame = run.frame[run.frame[column].notna()]
    ids = frame["id"].astype("str")
    return pd.DataFrame({"id": ids, "family": ids.map(run.families), "verdict": frame[column]})


def _reviewed(run: Run, judgement: Judgement, judge: str) -> Reviewed | None:
    names, labels, frame = JudgeColumns.of(judgement, judge), LabelColumns.of(judgement), run.frame
    is_labelled, is_sampled = frame[labels.labelled_by].notna(), frame[labels.sampled] == 1
    if not (is_labelled | is_sampled).any() or frame[names.grader].isna().all():
        return None
    groups = groups_of(frame, judgement)
    # Each log was sampled at a rate of its own.
    log_groups = groups + "\0" + frame["log"].astype("str")
    replies = _verdicts(run, names.verdict)
    replies["group"] = log_groups
    replies["stratum"] = frame[labels.stratum].astype("str")
    replies["label"] = frame[labels.label].where(is_sampled)
    came_later = replies["stratum"].isna() & replies["group"].isin(log_groups[is_sampled])
    drawable = replies.dropna(subset="stratum")
    corrections = {}
    for name in groups[groups.isin(groups[is_sampled])].unique():
        in_group = groups == name
        # The replies that a top-up adds are the long ones, on which a judge may err more.
        is_whole = not came_later[in_group[replies.index]].any()
        corrections[name] = correct_for_errors(drawable[in_group[drawable.index]]) if is_whole else None
    return Reviewed(
        judgement=judgement.name,
        figure=judgement.figure,
        judge=" and ".join(_named(frame[names.grader])),
        decides=judge == NEWEST,
        authors=_named(frame[labels.labelled_by]),
        changed=int((is_labelled & (frame[labels.label] != frame[names.verdict])).sum()),
        left_blank=int((is_sampled & frame[labels.label].isna()).sum()),
        came_later=int(came_later.sum()),
        errors=correct_for_errors(drawable),
        groups=corrections,
    )


def _compared(run: Run, judgement: Judgement) -> TwoJudges | None:
    newest, earlier = (JudgeColumns.of(judgement, judge) for judge in (NEWEST, EARLIER))
    if run.frame[earlier.verdict].isna().all():
        return None
    replies = _verdicts(run, newest.verdict)
    replies["other"] = run.frame.loc[replies.index, earlier.verdict]
    replies = replies.dropna(subset="other")
    if replies.empty:
        return None
    judges = [" and ".join(_named(run.frame[columns.grader])) for columns in (newest, earlier)]
    return TwoJudges(judgement.name, judges, agreement_of(replies))


def with_judge_checks(summary: Summary, run: Run, checks: JudgeChecks) -> Summary:
    """The summary, saying who changed which verdicts and how often the judge errs."""
    cautions, findings = [*summary.cautions, *_labels_alone(run)], list(summary.findings)
    for check in checks.reviewed:
        if check.decides:
            cautions += _cautions(check)
        if check.errors and check.errors.wrong:
            findings.append(
                f"Going by {wording.counted(check.errors.labels, 'sampled label')} from "
                f"{' and '.join(check.authors)}, {check.judge} is wrong in "
                f"{wording.share(check.errors.wrong)} of its {check.judgement} verdicts, in the groups that "
                "have labels."
            )
    findings += [
        f"{' and '.join(check.judges)} dispute {check.figures.disputes:,} of {check.figures.verdicts:,} "
        f"{check.judgement} verdicts."
        for check in checks.compared
    ]
    return replace(summary, cautions=cautions, findings=findings)


def _labels_alone(run: Run) -> list[Caution]:
    """Say whose labels stand in for a judge."""
    cautions = []
    for judgement in run.experiment.judgements:
        authors = run.frame[LabelColumns.of(judgement).labelled_by].dropna()
        if len(authors) and run.frame[JudgeColumns.of(judgement).grader].isna().all():
            text = (
                f"No judge gave {judgement.name} verdicts: those figures rest on "
                f"{wording.counted(len(authors), 'label')} from {' and '.join(_named(authors))}."
            )
            cautions.append(Caution(text, "runs", kind="labelled"))
    return cautions


def _cautions(check: Reviewed) -> list[Caution]:
    cautions, verdict = [], f"{check.judgement} verdict"
    if check.changed:
        text = (
            f"{' and '.join(check.authors)} changed {wording.counted(check.changed, verdict)} of "
            f"{check.judge}. The other figures count those changes, and are not corrected for errors that "
            "nobody checked."
        )
        cautions.append(Caution(text, "judge_errors", kind="labelled"))
    if check.left_blank:
        text = (
            f"The sample has no label for {wording.counted(check.left_blank, verdict)}. If those were the "
            "hard ones, the judge errs more than is shown."
        )
        cautions.append(Caution(text, "judge_errors", kind="sampled"))
    if check.came_later:
        text = (
            f"The sample was drawn before {wording.counted(check.came_later, verdict)} could be in it. The "
            "judge's error rates leave those out, and their groups are not corrected. "
            "Run anchor-evals review again, which asks only for the further labels."
        )
        cautions.append(Caution(text, "judge_errors", kind="sampled"))
    return cautions


def judge_sections(checked: list[tuple[Run, JudgeChecks]], measures: Table) -> list[Section]:
    """None where no verdict has a label and no log has two judges."""
    reviewed = [(run, check) for run, checks in checked for check in checks.reviewed]
    compared = [(run, check) for run, checks in checked for check in checks.compared]
    tables = [_errors_table(reviewed), measures, _corrected_table(reviewed), _agreement_table(compared)]
    lead = "The judge's own verdicts, against labels from anchor-evals review and against another judge."
    return sections("judges", "Checks on the judge", lead, tables, [])


def _errors_table(reviewed: list[tuple[Run, Reviewed]]) -> Table:
    lines = []
    for run, check in reviewed:
        errors = check.errors
        rates = [errors.wrong, errors.false_yes, errors.false_no] if errors else [None] * 3
        cells: list[Cell] = [", ".join(check.authors), errors.labels if errors else 0, check.changed]
        lines.append(Line([run.label, check.judgement, check.judge], [*cells, *map(percent, rates)]))
    columns = ["Labelled by", "Sampled labels", "Changed", "Wrong", "False yes", "False no"]
    note = (
        f"{_INTERVALS} False yes is a share of the replies that deserve a no, and false no of those that "
        "deserve a yes. Each label is weighted by how it was drawn, and is taken to be right. Changed also "
        "counts edits outside the sample, which enter no rate."
    )
    return Table("judge_errors", "The judge's errors", ["Model", "Verdict", "Judge"], columns, lines, [note])


def _corrected_table(reviewed: list[tuple[Run, Reviewed]]) -> Table:
    lines = []
    for run, check in reviewed:
        titles = findings_of(run.experiment).titles
        figure = check.figure if check.decides else f"{check.figure} (earlier judge)"
        for group, found in check.groups.items():
            cells: list[Cell] = [None, None, "too few labels"]
            if found:
                cells = [found.labels, percent(found.judged), percent(found.corrected)]
            lines.append(Line([run.label, figure, titles.get(group, group)], cells))
    note = (
        f"{_INTERVALS} The chain-rule estimate of Hofer et al. (arXiv 2405.06034). Each group is corrected "
        "by its own labels alone, and needs one for each verdict among which they were drawn."
    )
    title, columns = "Corrected for the judge's errors", ["Labels", "By the judge", "Corrected"]
    return Table("judge_corrected", title, ["Model", "Figure", "Group"], columns, lines, [note])


def _agreement_table(compared: list[tuple[Run, TwoJudges]]) -> Table:
    lines = []
    for run, check in compared:
        found = check.figures
        cells: list[Cell] = [found.verdicts, found.disputes]
        cells += map(percent, (found.agreement, found.kappa, found.ac1))
        cases = case_links(run, {"Disputes": "disputed"})
        lines.append(Line([run.label, check.judgement, " and ".join(check.judges)], cells, cases=cases))
    note = (
        f"{_INTERVALS} The first judge decides the other figures. Cohen's kappa collapses when nearly all "
        "verdicts are alike, and Gwet's AC1 does not. anchor-evals review --disputes lists the disputes."
    )
    columns = ["Verdicts", "Disputes", "Agreement", "Kappa × 100", "AC1 × 100"]
    return Table("judge_agreement", "Two judges", ["Model", "Verdict", "Judges"], columns, lines, [note])
