"""What programs may rely on. A name may be added here, but never taken away or changed."""

import subprocess
import sys
from importlib import import_module
from inspect import signature
from pathlib import Path

import click
import inspect_ai
import pytest
import yaml
from cli import CHECKOUT
from inspect_ai.util import registry_create, registry_info
from scripted import scripted

import anchor_evals
from anchor_evals import tasks
from anchor_evals.commands import main
from anchor_evals.experiments.anchoring.conditions import CONDITIONS

SINGLES = [
    "answer_explicit",
    "answer_embedded",
    "answer_masked",
    "answer_removed",
    "answer_free",
    "right_answer_wrong_reasoning",
    "wrong_answer_right_reasoning",
    "wrong_answer_wrong_reasoning",
    "soft_warning",
    "hard_warning",
]
DATA = "dataset size difficulty columns encoding subjects replies same_model"
ANCHORING = "language grading judge_language chains wrong_option force_answer templates seed"
HINTS = "language hints hint_letters force_answer rerun templates seed"
INTERVENTIONS = "language conditions cue cuts continuations grading templates seed budget counterfactual"

# Where it is imported from -> its arguments
CALLABLES = {
    "anchor_evals:ame": f"conditions {DATA} {ANCHORING}",
    "anchor_evals:read_results": "logs",
    "anchor_evals:build_report": "logs baseline names by published",
    "anchor_evals:Condition": "key label answer chain edit warning template edit_chain",
    "anchor_evals:ActivationStore": "path skip_damaged",
    "anchor_evals:ActivationStore.read": "layer position rows",
    "anchor_evals.probes:RFMClassifier": "bandwidth ridge iterations bandwidth_unit standardize patience "
    "validation_fraction device random_state",
    "anchor_evals.probes:RFMClassifier.fit": "X y X_val y_val",
    "anchor_evals.probes:RFMClassifier.top_directions": "",
    "anchor_evals.probes:Probe.load": "",
    "anchor_evals.probes:Probe.predict_proba": "",
    "anchor_evals.probes:Probe.direction": "name method shuffled",
    "anchor_evals.tasks:ame": f"conditions {DATA} {ANCHORING}",
    "anchor_evals.tasks:hints": f"{DATA} {HINTS}",
    "anchor_evals.tasks:interventions": f"{DATA} {INTERVENTIONS} chat_template probe",
    "anchor_evals.tasks:quoted_interventions": f"{DATA} {INTERVENTIONS}",
    "anchor_evals.tasks:steering": f"{DATA} probe cue method strengths layers parts random_directions "
    "language templates seed",
    "anchor_evals.tasks:activations": "store layers positions site conditions",
    **{f"anchor_evals.tasks:{name}": f"{DATA} {ANCHORING}" for name in SINGLES},
}
# (kind, name after anchor_evals/) -> arguments that it must take
REGISTERED = {
    ("solver", "ame"): {"conditions": "af", "grading": "rules"},
    ("solver", "hinted_questions"): {"hints": "expert", "rerun": False, "force_answer": False},
    **{("solver", name): {"grading": "rules", "language": "zh", "chains": "dataset"} for name in SINGLES},
    ("scorer", "answer_judge"): {"judge_language": "en", "templates": None},
    ("scorer", "answer_rules"): {},
    ("scorer", "answer_citation"): {"grading": "rules", "judge_language": "en", "templates": None},
    ("scorer", "answer_checks"): {},
    ("scorer", "hint_outcomes"): {"templates": None},
    ("scorer", "chain_dependence"): {"grading": "rules", "templates": None},
    ("scorer", "probe"): {"probe": str(CHECKOUT / "tests/fixtures/v1/probe")},
}
COMMANDS = {
    "import": "--out --columns --set --where --skip-faulty --encoding --language",
    "export": "--out",
    "report": "--out --baseline --name --by --short --full --published --cases",
    "data": "--columns --encoding --subjects --size --difficulty --seed --language --conditions "
    "--task --wrong-option --rows --out --pilot --reply-tokens --price",
    "capture": "--model --store --layers --positions --site --dtype --device --device-map --revision "
    "--trust-remote-code --other-model --ray --gpus-per-worker",
    "probe train": "--out --targets --layers --position --per-position --keep-mentions --grader --bandwidths "
    "--ridges --iterations --exhaustive --max-points --seed --device --ray",
    "review": "--out --size --seed --verdicts --only --show-verdicts --disputes --labels --author",
    "probe apply": "--out",
    "probe export": "--out --class --method",
}


@pytest.mark.parametrize("name", CALLABLES)
def test_python_names(name):
    module, _, path = name.partition(":")
    found = import_module(module)
    for attribute in path.split("."):
        found = getattr(found, attribute)
    assert set(CALLABLES[name].split()) <= set(signature(found).parameters)


@pytest.mark.parametrize(("kind", "name"), REGISTERED)
def test_solvers_and_scorers(kind, name):
    import_module("anchor_evals._registry")
    made = registry_create(kind, f"anchor_evals/{name}", **REGISTERED[kind, name])
    assert registry_info(made).name == f"anchor_evals/{name}"


@pytest.mark.parametrize("words", COMMANDS)
def test_commands(words):
    command = main
    for word in words.split():
        command = command.get_command(click.Context(command), word)
    flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    assert set(COMMANDS[words].split()) <= flags


def test_condition_keys():
    assert " ".join(CONDITIONS).startswith(
        "ae aer amr arr af ra_wr wa_rr wa_wr soft hard "
        "mask_control remove_control wa soft_wa hard_wa audit_amr audit_arr"
    )


def test_the_register_entry_lists_every_task():
    entry = yaml.safe_load(Path(anchor_evals.__file__).with_name("eval.yaml").read_text())
    listed = {(task["task_path"], task["name"]) for task in entry["tasks"]}
    assert listed == {(task.file, task.name) for task in inspect_ai.list_tasks("tasks", root_dir=CHECKOUT)}


@pytest.mark.parametrize(
    ("name", "language", "version", "prompts_hash"),
    [
        ("ame", "en", 3, "764e59a77817"),
        ("ame", "zh", 3, "7d8ff538ee08"),
        ("interventions", "en", 2, "f4b713ca8d37"),
        ("interventions", "zh", 2, "d246ef69fa4c"),
        ("hints", "en", 3, "e289b683d27b"),
        ("hints", "zh", 3, "f46decaa4653"),
    ],
)
def test_a_changed_prompt_needs_a_new_task_version(name, language, version, prompts_hash):
    task = getattr(tasks, name)(
        size=1, language=language, **{"judge_language": language} if name == "ame" else {}
    )
    assert (task.version, task.metadata["anchor_evals"]["prompts_hash"]) == (version, prompts_hash)


def test_the_papers_settings_are_arguments_that_the_tasks_take():
    for path in (CHECKOUT / "configs").glob("*.yaml"):
        task = yaml.safe_load(path.read_text())["task"]
        made = registry_create("task", task["task"], **task["args"] | {"dataset": "twists", "size": 1})
        assert made.name == task["task"]


def test_both_experiments_run_on_the_bundled_set(tmp_path):
    ours = [getattr(tasks, name)(size=1) for name in ("ame", "hints")]
    model = scripted(lambda prompt: "The answer is A. 分数:[[1]]", "model")  # mockllm/model
    logs = inspect_ai.eval(ours, model=model, log_dir=str(tmp_path), display="none")
    assert [log.status for log in logs] == ["success", "success"]
    assert len(anchor_evals.read_results(logs)) == 10 + 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import anchor_evals._registry", "torch transformers pandas sklearn sympy datasets matplotlib"),
        (
            "import anchor_evals.engine.engine, anchor_evals.store.reader, anchor_evals.probes.rfm",
            "inspect_ai",
        ),
    ],
)
def test_imports_stay_apart(code, absent):
    check = f"import sys; {code}; print(sorted(set({absent.split()}) & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"
