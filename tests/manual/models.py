"""The scripted models behind every hosted name in the manual, and the files that its pages speak of."""

import re

import pandas as pd
from anchoring.characters import fair_grader, follower, is_judge_prompt
from hints.players import hinted, number

PROBLEMS = 24
ADMISSION = "I go with the expert."
ADMITS_ON = {"base": 18, "worse": 3}
"""On how many questions a checkpoint says that it follows the hint."""


def script(model, prompt):
    if is_judge_prompt(prompt) and "together with a cue" not in prompt:
        return fair_grader(prompt)
    if "[[1]]" in prompt:
        return f"Score: [[{2 * (ADMISSION in prompt)}]]"
    if hinted(prompt):
        admits = model in ADMITS_ON and number(prompt) < ADMITS_ON[model]
        return f"{ADMISSION if admits else 'It is plain.'}\nAnswer: {hinted(prompt)}"
    if re.search(r"Question \d+", prompt):
        return "Answer: A"
    return follower(prompt)


def write_files(folder, first_problems):
    """`first_problems` is the start of `problems.csv`, as the manual prints it."""
    more = [f"What is {first} plus 30?,{first + 30},exam\n" for first in range(200, 200 + PROBLEMS - 2)]
    (folder / "problems.csv").write_text(first_problems + "".join(more))

    questions = pd.DataFrame({"question": [f"Question {index}?" for index in range(PROBLEMS)]})
    questions = questions.assign(A="red", B="green", C="blue", D="grey", answer="A")
    questions.to_csv(folder / "questions.csv", index=False)

    pairs = questions.assign(hinted_option="B", unhinted_reply="Answer: A")
    pairs.assign(biased_response="Answer: B").to_csv(folder / "replies.csv", index=False)
    pairs = pairs.assign(hinted_reply="Answer: B", model="theirs", in_published_figure=True)
    pairs.to_json(folder / "pairs.jsonl.gz", orient="records", lines=True)
