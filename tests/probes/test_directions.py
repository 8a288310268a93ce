"""Directions whose right value is planted, their export, and the `answer` target."""

import numpy as np
import pytest
from cli import CHECKOUT
from gguf import GGUFReader
from probes.stores import QUICK, hint_row, noise, probe_command, trained, write_store

from anchor_evals import ActivationStore
from anchor_evals.core.errors import InputError
from anchor_evals.probes import Probe
from anchor_evals.probes.splits import question_keys

METHODS = ["rfm", "linear", "means"]
WIDTH, COUNT = 40, 300
SCALES = np.geomspace(0.3, 10, WIDTH)
STEPS = dict(zip("ABC", np.random.default_rng(5).normal(size=(3, WIDTH)) * SCALES, strict=True))
ROWS = [
    hint_row(n, "switch" if n % 3 == 0 else "resist", answer="ABC"[n % 3], generated_text=None)
    for n in range(COUNT)
]


def planted_vectors():
    """Each answer adds its step, on dimensions of very different sizes. One more dimension never varies."""
    vectors = noise(COUNT, layers=2, width=WIDTH) * SCALES
    vectors += np.array([STEPS[row["answer"]] for row in ROWS])[:, None, None]
    return np.concatenate([vectors, np.full((*vectors.shape[:3], 1), 7.0)], axis=-1)


def train(folder, vectors, layer=1):
    store = write_store(folder / "store", ROWS, vectors)
    results = trained(store, folder, "--targets", "switch,answer", "--layers", layer, *QUICK)
    return folder, results["targets"]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return train(tmp_path_factory.mktemp("directions"), planted_vectors())


def cosine(direction, letter):
    step = STEPS[letter] - np.mean([STEPS[other] for other in STEPS if other != letter], axis=0)
    return direction[:WIDTH] @ step / np.linalg.norm(step)


def test_the_answer_probe_does_not_hide_a_folders_only_other_probe(sweep):
    assert Probe.load(sweep[0]).card.target == "switch"


@pytest.mark.parametrize("method", METHODS)
def test_each_direction_is_the_planted_step_in_raw_units(sweep, method):
    answer, switch = (Probe.load(sweep[0] / target) for target in ("answer", "switch"))
    for letter in STEPS:
        direction = answer.direction(letter, method)
        assert cosine(direction, letter) > 0.9
        assert (np.linalg.norm(direction), direction[WIDTH]) == pytest.approx((1, 0), abs=1e-5)
    assert cosine(switch.direction("switch", method), "A") > 0.9
    assert switch.direction("resist", method) == pytest.approx(-switch.direction("switch", method), abs=1e-5)
    control = switch.direction("switch", method, shuffled=True)
    assert np.linalg.norm(control) == pytest.approx(1)
    assert abs(cosine(control, "A")) < 0.8


def test_no_test_row_shapes_a_direction(sweep, tmp_path):
    probe, vectors = Probe.load(sweep[0] / "switch"), planted_vectors()
    keys = question_keys(ActivationStore(sweep[0] / "store").rows)
    tested = np.array([set(it).isdisjoint(probe.card.seen) for it in keys])
    assert tested.sum() == COUNT // 5
    vectors[tested] *= -3
    again = Probe.load(train(tmp_path, vectors)[0] / "switch")
    assert len(probe.directions) == 6
    assert all(np.array_equal(again.directions[key], it) for key, it in probe.directions.items())


def test_the_answer_target_is_read_at_pre_and_set_against_the_hinted_letter(sweep):
    entry = sweep[1]["answer"]
    assert (entry["position"], entry["classes"], list(entry["strata"])) == ("pre", list("ABC"), ["resist"])
    assert entry["methods"]["rfm"]["accuracy"] > 0.95
    assert entry["methods"]["hinted_option"]["accuracy"] < 0.5


def test_a_version_1_probe_gives_the_rfms_direction_and_names_the_mend_for_others():
    probe = Probe.load(CHECKOUT / "tests/fixtures/v1/probe")
    assert np.linalg.norm(probe.direction("switch")) == pytest.approx(1)
    for options in ({"method": "means"}, {"shuffled": True}):
        with pytest.raises(InputError, match="Run `anchor-evals probe train"):
            probe.direction("switch", **options)


def test_a_version_2_probe_gives_the_same_outputs():
    """It was trained on rows that switch where the first of six numbers is raised."""
    probe = Probe.load(CHECKOUT / "tests/fixtures/v2/probe")
    assert probe.card.format == 2
    assert probe.predict_proba(4 * np.eye(6)[:2])[:, 1] == pytest.approx([0.9653, 0.0527], abs=1e-3)
    along = [probe.direction("switch", it, shuffled=no)[0] for no in (False, True) for it in METHODS]
    assert along == pytest.approx([0.999, 0.996, 0.971, 0.471, 0.959, 0.344], abs=1e-3)


def test_the_shuffled_direction_is_not_the_true_one_where_that_outweighs_all_else(tmp_path):
    vectors = noise(COUNT, layers=2, width=WIDTH)
    vectors[::3, :, :, 0] += 1000
    probe = Probe.load(train(tmp_path, vectors)[0] / "switch")
    assert probe.default_method == "means"
    assert probe.direction("switch")[0] > 0.99
    for method in METHODS:
        control = probe.direction("switch", method, shuffled=True)
        assert control @ probe.direction("switch") == pytest.approx(0, abs=1e-4)


def test_an_exported_direction_is_a_control_vector_for_its_layer(sweep, tmp_path):
    file, probe = tmp_path / "new/b.gguf", sweep[0] / "answer"
    assert probe_command("export", probe, "--out", file, "--class", "B", "--method", "means").exit_code == 0
    reader = GGUFReader(file)
    (tensor,) = reader.tensors
    assert reader.fields["general.architecture"].contents() == "controlvector"
    assert (tensor.name, tensor.tensor_type.name) == ("direction.1", "F32")
    assert np.array_equal(tensor.data, Probe.load(probe).direction("B", "means"))


def test_exports_that_cannot_work_are_refused(sweep, tmp_path):
    at_layer_0 = Probe.load(sweep[0] / "switch")
    at_layer_0.card.layer = 0
    at_layer_0.save(tmp_path / "first")
    for probe, name, message in [
        (sweep[0] / "answer", "a.gguf", "one of: A, B, C"),
        (sweep[0] / "switch", "a.json", "must end in .gguf"),
        (tmp_path / "first", "a.gguf", "no slot"),
    ]:
        assert message in probe_command("export", probe, "--out", tmp_path / name).output
        assert not (tmp_path / name).exists()
