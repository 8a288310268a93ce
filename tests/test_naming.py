"""One name means one thing, and a task says what each of its arguments is."""

import ast
import re
from collections import Counter
from inspect import getdoc, signature
from pathlib import Path

import pytest

import anchor_evals
from anchor_evals import tasks


def test_no_two_classes_share_a_name():
    names = Counter()
    for file in Path(anchor_evals.__file__).parent.rglob("*.py"):
        nodes = ast.walk(ast.parse(file.read_bytes()))
        names.update(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert names["Experiment"] == 1
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("name", tasks.__all__)
def test_a_task_explains_each_of_its_arguments(name):
    task = getattr(tasks, name)
    _, section = getdoc(task).split("\nArgs:\n")
    parameters = signature(task).parameters.values()
    arguments = [parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD]
    assert re.findall(r"^    (\w+): ", section, re.MULTILINE) == arguments
