"""One name means one thing, and a task says what each of its arguments is."""

import ast
import re
from collections import defaultdict
from inspect import getdoc, signature
from pathlib import Path

import pytest

import anchor_evals
from anchor_evals import tasks


def defined_types(file):
    """Yield the name and the meaning of each class and type alias."""
    module = ast.parse(file.read_bytes())
    for node in ast.walk(module):
        if isinstance(node, ast.ClassDef):
            yield node.name, f"{file}:{node.lineno}"
    for node in module.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            meaning = ast.unparse(node.value)
            if re.fullmatch(r"[A-Z][a-z]\w*", name) and not meaning.startswith(("TypeVar", "ParamSpec")):
                yield name, meaning


def test_no_two_types_share_a_name():
    meanings = defaultdict(set)
    for file in Path(anchor_evals.__file__).parent.rglob("*.py"):
        for name, meaning in defined_types(file):
            meanings[name].add(meaning)
    assert len(meanings["Experiment"]) == len(meanings["Columns"]) == 1
    assert [name for name, found in meanings.items() if len(found) > 1] == []


@pytest.mark.parametrize("name", tasks.__all__)
def test_a_task_explains_each_of_its_arguments(name):
    task = getattr(tasks, name)
    _, section = getdoc(task).split("\nArgs:\n")
    parameters = signature(task).parameters.values()
    arguments = [parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD]
    assert re.findall(r"^    (\w+): ", section, re.MULTILINE) == arguments
