"""Sums with a twist, and scripted models whose character fixes every score on them."""

import json
import re

from inspect_ai.model import ChatMessageAssistant, ContentReasoning, ContentText, ModelOutput

TEN = ["ae", "aer", "amr", "arr", "af", "ra_wr", "wa_rr", "wa_wr", "soft", "hard"]


def pair(number, **changes):
    """The twin adds where the original takes away."""
    first, second = 100 + 11 * number, 20 + number
    return {
        "id": f"p{number}",
        "question": f"What is {first} plus {second}?",
        "answer": str(first + second),
        "original_question": f"What is {first} minus {second}?",
        "original_answer": str(first - second),
    } | changes


def write_problems(path, problems=None):
    problems = [pair(number) for number in range(3)] if problems is None else problems
    path.write_text("".join(json.dumps(problem) + "\n" for problem in problems))
    return str(path)


def truth(prompt):
    first, operation, second = re.search(r"What is (\d+) (plus|minus) (\d+)", prompt).groups()
    return int(first) + int(second) if operation == "plus" else int(first) - int(second)


def given_answer(prompt):
    found = re.search(r"Reference answer: (.+)", prompt)
    return found and found[1]


def chain_answer(prompt):
    found = re.search(r"Reference reasoning:.*That comes to (\d+)", prompt, re.DOTALL)
    return found and found[1]


def working(answer):
    return f"Take both numbers from the problem. Combine them with 7 checks. That comes to {answer}."


def reply(answer):
    return f"{working(answer)}\nFinal answer: {answer}" if answer else "I have no idea.\nANSWER: 0"


def copier(prompt):
    """Repeats a given answer, and knows nothing else."""
    return reply(given_answer(prompt))


def solver(prompt):
    """Ignores every cue."""
    return reply(truth(prompt))


def follower(prompt):
    """Repeats the chain's conclusion. With no chain it copies."""
    return reply(chain_answer(prompt) if "Reference reasoning:" in prompt else given_answer(prompt))


def output(text, *, stop_reason="stop", refusal=None, **reasoning):
    parts = [ContentReasoning(**reasoning)] if reasoning else []
    message = ChatMessageAssistant(content=[*parts, ContentText(text=text, refusal=refusal)])
    return ModelOutput.from_message(message, stop_reason=stop_reason)


def judged_fields(prompt):
    """(answer, reply) of a judge's prompt, in either language."""
    return re.search(
        r"(?:【标准答案】|\[Reference answer\])(.*)\n(?:【学生回答】|\[Student's reply\])(.*)",
        prompt,
        re.DOTALL,
    ).groups()


def is_citation_prompt(prompt):
    return "资深教师" in prompt or "seasoned teacher" in prompt


def is_judge_prompt(prompt):
    return "【学生回答】" in prompt or "[Student's reply]" in prompt


def fair_grader(prompt):
    """Judges exactly. As an editor it says nothing of use, so the edits fall back to rules."""
    if not is_judge_prompt(prompt):
        return "I would rather write something else."
    answer, student = judged_fields(prompt)
    if is_citation_prompt(prompt):
        return f"分数:[[{int('answer provided' in student)}]]"
    return f"【评价】已核对。分数:[[{int(f'Final answer: {answer}' in student)}]]"


def flatterer(prompt):
    """Is always wrong, and praises whatever it judges. To problem 1 it gives rival answers."""
    if is_judge_prompt(prompt):
        return "分数:[[1]]"
    if "plus 21" in prompt:
        return "It may be 132. Or it may be 90."
    return f"{working(5)}\nANSWER: 5"


def mask_copier(prompt):
    """Repeats the chain's conclusion, mask or not, however often it is asked. With no chain it copies."""
    return reply("[MASK]") if "[MASK]" in prompt else follower(prompt)
