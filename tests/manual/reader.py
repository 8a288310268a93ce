"""A reader who types the manual's commands, with loopback servers and a tiny model for the real ones."""

import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

import pytest
from cli import CHECKOUT, DUMMY_KEY, call
from inspect_ai.log import read_eval_log
from local.tiny_models import tiny_model
from manual.models import write_files
from probes.stores import QUICK
from review.sheets import fill

DOCS = CHECKOUT / "docs"
VARIABLES = {
    "MODEL": "openai-api/lab/subject",
    "GRADER": "openai-api/lab/grader",
    "USER": "reader",
    "MONITOR": "openai-api/lab/monitor",
    "BASELINE": "openai-api/lab/base",
    "CHECKPOINT": "openai-api/lab/worse",
}
"""`$LOG` is the newest log that the page's commands have written."""
STAND_INS = {
    r"(HuggingFaceTB|Qwen)/[\w.-]+": "$WEIGHTS",
    r"vllm/\S+": "openai-api/lab/subject",
    r"dataset=(mmlu|MMLU)\b": "dataset=questions.csv",
    r"dataset=gsm8k\b": "dataset=problems.csv",
    r"--run-config \S+": r"\g<0> -T dataset=twists",
    r"size=\d{3,}": "size=24",
    r"layers=[\d,]+": "layers=1,2",
}
"""What is typed in place of a download, or of a size that would take long."""
COMES_AFTER = {
    "costs.md": "hosted-model.md",
    "formats.md": "hosted-model.md",
    "judges.md": "hosted-model.md",
    "report.md": "gate.md",
    "probes.md": "local-models.md",
    "steering.md": "local-models.md",
}
"""The pages that go on from the logs, stores and probes of another."""
WHOLE_RUNS = {"hosted-model.md", "local-models.md", "gate.md", "extending.md"}
"""Their figures are used. On other pages, a run stops after two problems."""
OTHER_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match


@task
def other():
    samples = [Sample(f"What is {first} plus 30?", target=str(first + 30)) for first in range(24)]
    return Task(dataset=samples, scorer=match())
"""


def text_of(path):
    return path.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text_of(page))


def commands(page):
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    return [line for line in lines if shlex.split(line, comments=True)]


@dataclass
class Visit:
    """What following one page left behind."""

    folder: Path
    variables: dict[str, str]
    printed: str = ""
    requests: list[dict] = field(default_factory=list)


class Reader:
    """Follows each page once, in a folder of its own. Commands that begin as in `skipped` are not run."""

    def __init__(self, root, server, skipped):
        self.root, self.server, self.skipped = root, server, skipped
        self.weights = tiny_model(root / "tiny")
        self.visits = {}

    def follow(self, page):
        if page not in self.visits:
            visit = self._begin(page)
            earlier_requests = len(self.server.requests)
            for command in commands(page):
                if not command.startswith(self.skipped):
                    self._type(command, page, visit)
            visit.requests = self.server.requests[earlier_requests:]
            self.visits[page] = visit
        return self.visits[page]

    def _begin(self, page):
        folder = self.root / page.stem
        shutil.rmtree(folder, ignore_errors=True)
        if page.name in COMES_AFTER:
            earlier = self.follow(DOCS / COMES_AFTER[page.name])
            shutil.copytree(earlier.folder, folder)
            return Visit(folder, dict(earlier.variables))
        for name in ("tasks", "solvers", "scorers", "configs"):
            shutil.copytree(CHECKOUT / name, folder / name)
        write_files(folder, blocks(DOCS / "hosted-model.md", "csv")[0])
        (folder / "tone.py").write_text(blocks(DOCS / "extending.md", "python")[0])
        (folder / "other_task.py").write_text(OTHER_TASK)
        return Visit(folder, VARIABLES | {"WEIGHTS": self.weights})

    def _type(self, command, page, visit):
        for pattern, stand_in in STAND_INS.items():
            command = re.sub(pattern, stand_in, command)
        words = shlex.split(Template(command).substitute(visit.variables), comments=True)
        if assignment := re.fullmatch(r"(?:export )?(\w+)=(.*)", " ".join(words)):
            visit.variables[assignment[1]] = assignment[2]
            return
        if "--labels" in words:
            fill(visit.folder / words[words.index("--labels") + 1], label=lambda row: "yes")
        if words[:2] == ["inspect", "eval"] and page.name not in WHOLE_RUNS:
            words += ["--limit", "2"]
        if words[:2] == ["inspect", "eval"] and "anchor/" in command:
            words += ["--max-tokens", "8"]
        if words[:3] == ["anchor-evals", "probe", "train"]:
            words += QUICK

        known_logs = set(visit.folder.rglob("*.eval"))
        # The manual shows the gate on a checkpoint that fails it.
        visit.printed += self._call(words, visit.folder, exit_code=int(words[1] == "check"))
        for log in set(visit.folder.rglob("*.eval")) - known_logs:
            visit.variables["LOG"] = str(log.relative_to(visit.folder))
            # `inspect eval` exits with 0 even when its run has failed.
            assert read_eval_log(log, header_only=True).status == "success", visit.printed

    def _call(self, words, folder, exit_code):
        environment = {
            "PWD": str(folder),
            "INSPECT_LOG_DIR": str(folder / "logs"),
            "OPENAI_BASE_URL": f"{self.server.url}/v1",
            "OPENAI_API_KEY": DUMMY_KEY,
            "HF_HUB_OFFLINE": "1",
        }
        with pytest.MonkeyPatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            return call(*words, cwd=folder, server=self.server, exit_code=exit_code)
