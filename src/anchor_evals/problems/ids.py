"""Ids that do not depend on the order of rows."""

import hashlib
import json
from collections import defaultdict

from anchor_evals.problems.problem import Problem
from anchor_evals.problems.table import RowError, check_whole_characters, shorten

# An id names a file inside the log's zip archive. Such a name ends at a NUL, and has at most 65,535 bytes.
_MAX_ID_CHARACTERS = 10_000


def check_id(problem_id: str, where: str) -> None:
    """Refuse an id under which a paid reply could not be stored, or found again."""
    named = f"the id {shorten(problem_id)!r}"
    check_whole_characters(problem_id, where, named)
    if "\0" in problem_id:
        raise RowError(where, f"{named} holds a NUL character, which would damage the log. Remove it.")
    if len(problem_id) > _MAX_ID_CHARACTERS:
        raise RowError(where, f"{named} is over the limit of {_MAX_ID_CHARACTERS:,} characters. Shorten it.")


def with_ids(problems: list[Problem]) -> list[Problem]:
    """Fill empty ids from the content, and number the problems that would share one."""
    sharing = defaultdict(list)
    for place, problem in enumerate(problems):
        sharing[problem.id or _content_id(problem)].append(place)
    named = list(problems)
    taken = set(sharing)
    for shared, places in sharing.items():
        if len(places) > 1:
            places.sort(key=lambda place: problems[place].model_dump_json())
        name, count = shared, 1
        for rank, place in enumerate(places):
            while rank and name in taken:
                count += 1
                name = f"{shared}-{count}"
            taken.add(name)
            named[place] = problems[place].model_copy(update={"id": name})
    return named


def _content_id(problem: Problem) -> str:
    # Sorted, because some tasks shuffle their options afresh on each load.
    choices = sorted(problem.choices or ())
    content = [problem.question, problem.answer, choices, problem.original_question, problem.category]
    return "q" + hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]
