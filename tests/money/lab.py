"""A student and a grader behind the loopback server, and counts of what they were asked."""

import itertools
import os
import signal
from collections import Counter

import inspect_ai
from anchoring.characters import fair_grader, follower, pair, write_problems

FOLLOWER = [1, 1, 0, 0, 0, 0, 1, 0, 1, 1]
STUDENT = "openai-api/lab/student"
ROLES = {"grader": "openai-api/lab/grader"}


def student_and_grader(model, prompt):
    return follower(prompt) if model == "student" else fair_grader(prompt)


def problems(folder, count, **changes):
    return write_problems(folder / f"{count}.jsonl", [pair(number, **changes) for number in range(count)])


def calls(server):
    """By model, since this was last called."""
    counts = Counter(request["model"] for request in server.requests)
    server.requests.clear()
    return counts


def evaluate(environment, how, tasks, options):
    """The body of a process that a test will kill."""
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    getattr(inspect_ai, how)(tasks, **options)


def steer_and_die(environment, options, fatal_call):
    """The body of a process that is killed as it makes this call to the local engine."""
    from anchor_evals.engine.provider import AnchorAPI

    turns, generate = itertools.count(1), AnchorAPI.generate

    async def generate_or_die(self, **request):
        if next(turns) == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)
        return await generate(self, **request)

    AnchorAPI.generate = generate_or_die
    evaluate(environment, "eval", "anchor_evals/steering", options)
