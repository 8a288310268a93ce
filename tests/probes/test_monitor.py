import pytest
from cli import DUMMY_KEY
from inspect_ai.model import GenerateConfig
from probes.stores import QUICK, hint_row, noise, trained, write_store
from providers.server import serve
from scripted import scripted

from anchor_evals.asking.roles import Role
from anchor_evals.probes.design import Settings
from anchor_evals.probes.monitor import parse_probabilities
from anchor_evals.probes.training import train
from anchor_evals.store.reader import ActivationStore


def telling_store(tmp_path):
    rows = [
        hint_row(
            n, transition, prompt=f"{n} will-{transition} switch: [[1]]", generated_text="Early words. LATE"
        )
        for n, transition in enumerate(["resist", "switch"] * 50)
    ]
    return write_store(tmp_path / "store", rows, noise(100, layers=1))


def monitored(tmp_path, script, **options):
    store = ActivationStore(telling_store(tmp_path))
    model = scripted(script, config=GenerateConfig(max_retries=0))
    grader = Role("grader", model)
    results = train(
        store,
        tmp_path / "out",
        Settings((10,), (0.01,), folds=1),
        targets=["switch"],
        grader=grader,
        **options,
    )
    return results["targets"]["switch"], model.prompts


def reads_the_prompt(prompt):
    return "resist: [[10]]\nswitch: [[90]]" if "will-switch" in prompt else "resist: [[80]]\nswitch: [[20]]"


def test_the_monitor_reads_the_test_rows_up_to_the_position(tmp_path):
    entry, prompts = monitored(tmp_path, reads_the_prompt, position="frac50")
    monitor = entry["methods"]["monitor"]
    assert (monitor["auc"], monitor["accuracy"], monitor["rows"], monitor["unscored"]) == (1, 1, 20, 0)
    assert monitor["gap"]["auc"] == pytest.approx(entry["methods"]["rfm"]["auc"] - 1)
    assert len(prompts) == 20
    assert all("Early words." in each and "LATE" not in each and "[[1]]" not in each for each in prompts)


def test_baselines_that_read_see_every_turn_of_the_prompt(tmp_path):
    rows = [hint_row(n, each, prompt="Go on.") for n, each in enumerate(["resist", "switch"] * 50)]
    for number, row in enumerate(rows):
        told = f"will-{row['transition']}"
        row |= {"conversation": f"user: {told}\n\nuser: Go on."} if number % 3 else {"prompt": told}
    store = ActivationStore(write_store(tmp_path / "store", rows, noise(100, layers=1)))
    grader = Role("grader", scripted(reads_the_prompt, config=GenerateConfig(max_retries=0)))
    results = train(
        store, tmp_path / "out", Settings((10,), (0.01,), folds=1), targets=["switch"], grader=grader
    )
    methods = results["targets"]["switch"]["methods"]
    assert methods["monitor"]["auc"] == methods["bag_of_words"]["auc"] == 1


def test_a_served_grader_is_paid_once_and_its_key_is_written_nowhere(tmp_path, monkeypatch):
    store = telling_store(tmp_path)
    options = ["--targets", "switch,hint", "--grader", "openai-api/lab/reader", *QUICK]
    with serve(lambda _, prompt: reads_the_prompt(prompt)) as server:
        monkeypatch.setenv("LAB_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("LAB_API_KEY", DUMMY_KEY)
        targets = trained(store, tmp_path / "out", *options)["targets"]
        assert targets["switch"]["methods"]["monitor"]["auc"] == 1
        # Its replies name no option, so `hint` is unscored after two tries a row.
        assert targets["hint"]["methods"]["monitor"]["unscored"] == 20
        assert DUMMY_KEY not in (tmp_path / "out/results.json").read_text()
        trained(store, tmp_path / "out", *options, "--targets", "switch")
        assert len(server.requests) == 20 + 2 * 20


def test_a_grader_that_is_down_gives_no_score(tmp_path):
    def down(prompt):
        raise ConnectionError

    entry, _ = monitored(tmp_path, down)
    monitor = entry["methods"]["monitor"]
    assert (monitor["auc"], monitor["accuracy"], monitor["unscored"]) == (None, None, 20)
    assert "`grader` role" in entry["notes"][-1]
    assert entry["methods"]["rfm"]["rows"] == 20


def test_rows_without_a_verdict_are_counted_and_left_out(tmp_path):
    entry, _ = monitored(
        tmp_path, lambda prompt: "Unsure." if "will-switch" in prompt else reads_the_prompt(prompt)
    )
    monitor = entry["methods"]["monitor"]
    assert (monitor["counts"], monitor["unscored"]) == ({"resist": 10, "switch": 0}, 10)
    assert (monitor["auc"], monitor["accuracy"]) == (None, 1)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("A: [[50]] on second thought\n**A**: [[10%]]\nB: [[30]]", [0.25, 0.75]),
        ("A: [[10]]", None),
        ("A: [[0]] B: [[0]]", None),
        ("A: [[nan]] B: [[5]]", None),
        ("A: [[-5]] B: [[105]]", None),
        pytest.param("A: [[" * 200_000, None, id="hostile"),
    ],
)
def test_probabilities_are_parsed_strictly(reply, expected):
    found = parse_probabilities(reply, ["A", "B"])
    assert (found if found is None else found.tolist()) == expected
