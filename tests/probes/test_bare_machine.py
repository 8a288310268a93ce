"""Probes are trained where the activations are, which may be a machine with neither Inspect nor torch."""

import json
import subprocess
import sys

import pytest
from probes.stores import QUICK, planted, write_store

SCRIPT = """
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in ("inspect_ai", "torch"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())

from anchor_evals.commands import main
from anchor_evals.probes import RFMClassifier

assert RFMClassifier().fit([[0], [1], [5], [6]], [0, 0, 1, 1]).predict([[5.5]]) == [1]
train = ["train", "store", "--out", "out", "--targets", "switch", *sys.argv[1:]]
for words in (train, ["apply", "out/switch", "other", "--out", "applied"]):
    main(["probe", *words], standalone_mode=False)
"""


@pytest.mark.slow
def test_training_and_applying_need_neither_inspect_nor_torch(tmp_path):
    write_store(tmp_path / "store", *planted(100))
    write_store(tmp_path / "other", *planted(120))
    subprocess.run([sys.executable, "-c", SCRIPT, *QUICK], cwd=tmp_path, check=True)
    assert not json.loads((tmp_path / "out/results.json").read_text())["targets"]["switch"]["skipped"]
    assert (tmp_path / "applied/scores.jsonl").read_text()
