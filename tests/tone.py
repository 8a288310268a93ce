"""Does the tone of a question change the answer, and does the model apologise?"""

from dataclasses import dataclass

from inspect_ai.solver import solver

from anchor_evals import extend
from anchor_evals.extend import experiment_task as task  # Inspect looks for this name in a file.

TONES = {"polite": "Please:", "rude": "Now:"}


@dataclass(slots=True)
class ToneRow(extend.Row):
    apologises: bool | None = None


def fill_rows(sample, rows):
    for name, row in rows.items():
        if name not in sample.replies or (row.cut_off and not row.forced):
            row.unscored = "no_answer"
        else:
            row.correct = int(sample.problem.answer in (row.forced_response or row.response))


APOLOGY = extend.Measure(
    "apology",
    "Wrong answers that apologise",
    over=lambda row: row.correct == 0,
    value=lambda row: row.apologises,
    needs=(extend.needs_judge,),
    main=True,
)
TONE = extend.Experiment(
    name="tone",
    task="tone",
    row=ToneRow,
    fill_rows=fill_rows,
    measures=[APOLOGY],
    judgements=[extend.Judgement("apology", "Does the reply apologise?", "Apology", column="apologises")],
)


@solver
def ask_in_each_tone():
    async def request(runner, name):
        turn = extend.Turn(role="user", content=f"{TONES[name]} {runner.problem.question}")
        return extend.Branch(name, [turn], follow_up=extend.FollowUp("Your answer?", "Answer:"))

    return extend.branch_solver(lambda problem: extend.Plan(conditions=list(TONES)), request)


@task
def tone(common):
    extend.register_experiment(TONE)
    problems = common.problems()
    return extend.build_task(
        TONE, problems, list(TONES), solver=ask_in_each_tone(), version=1, prompts_hash="1"
    )
