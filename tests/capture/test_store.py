import errno
import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from capture.setups import all_vectors, files

from anchor_evals import ActivationStore
from anchor_evals.core.errors import InputError
from anchor_evals.store import writer
from anchor_evals.store.manifest import Manifest
from anchor_evals.store.writer import StoreWriter

MANIFEST = Manifest(model="m", dtype="float32", width=4, layers=[0, 7], positions=["pre", "frac50", "end"])


def row(number, **columns):
    return {"id": f"{number:04}", "epoch": 1, "condition": "expert", **columns}


def vectors(*numbers):
    """Whole numbers that 16 bits hold exactly, different for each row, layer and position."""
    return np.array([np.arange(24).reshape(2, 3, 4) + 24 * (number % 80) for number in numbers], np.float32)


def fill(path, *groups):
    """A shard for each group of row numbers."""
    store = StoreWriter(path, MANIFEST)
    for group in groups:
        store.add([row(number) for number in group], vectors(*group))
    store.close(merge=False)


def assert_holds(store, numbers):
    assert store.rows.id.tolist() == [f"{number:04}" for number in numbers]
    np.testing.assert_array_equal(all_vectors(store), vectors(*numbers))


def test_rows_come_back_in_order_from_few_shards(tmp_path):
    with StoreWriter(tmp_path, MANIFEST) as store:
        for number in np.random.default_rng(0).permutation(600):
            store.add([row(number)], vectors(number))
    assert_holds(ActivationStore(tmp_path), range(600))
    assert len(list((tmp_path / "shards").iterdir())) == 3


def test_rows_can_be_picked_by_number_or_mask(tmp_path):
    fill(tmp_path, [0, 2], [1, 3])
    store = ActivationStore(tmp_path)
    for rows, numbers in [([3, 0, 3], [3, 0, 3]), (store.rows.id > "0001", [2, 3])]:
        found = store.read(layer=7, position="end", rows=rows)
        np.testing.assert_array_equal(found, vectors(*numbers)[:, 1, 2])
    assert store.read(layer=0, position="pre", rows=[]).shape == (0, 4)
    with pytest.raises(InputError, match="over 4 rows"):
        store.read(layer=0, position="pre", rows=[4])
    with pytest.raises(InputError, match=r"no layer 1\. It has: 0, 7"):
        store.read(layer=1, position="pre")
    with pytest.raises(InputError, match="no position 'first1'"):
        store.read(layer=0, position="first1")


@pytest.mark.parametrize("scale", [0, 1e-30, 1, 65504, 65520, 1e12, 3.3e38])
def test_sixteen_bits_hold_any_size(tmp_path, scale):
    written = (vectors(0) * 0 + [1, -0.7, 1e-3, 1e-6]) * scale
    with StoreWriter(tmp_path, MANIFEST) as store:
        store.add([row(0)], written)
    np.testing.assert_allclose(all_vectors(ActivationStore(tmp_path)), written, rtol=2**-11)


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_a_model_that_overflowed_is_an_error(tmp_path, value):
    written = vectors(0, 1)
    written[1, 0, 0, 0] = value
    with StoreWriter(tmp_path, MANIFEST) as store, pytest.raises(InputError, match="0001 are not finite"):
        store.add([row(0), row(1)], written)
    assert len(ActivationStore(tmp_path)) == 0


def test_a_sample_written_again_replaces_all_its_rows(tmp_path):
    with StoreWriter(tmp_path, MANIFEST) as store:
        store.add([row(0), row(1), row(0, condition="user"), row(0, epoch=2)], vectors(9, 1, 9, 2))
    fill(tmp_path, [0])
    store = ActivationStore(tmp_path)
    assert store.rows[["id", "epoch"]].values.tolist() == [["0000", 1], ["0000", 2], ["0001", 1]]
    np.testing.assert_array_equal(all_vectors(store), vectors(0, 2, 1))


@pytest.mark.parametrize("step", range(13))
def test_a_kill_between_any_two_file_operations_loses_and_doubles_nothing(tmp_path, monkeypatch, step):
    fill(tmp_path / "store", [0], [1])
    copies = []

    def copying(operation):
        def copy_first(file, *arguments, **options):
            copies.append(files(tmp_path / "store"))
            return operation(file, *arguments, **options)

        return copy_first

    with monkeypatch.context() as patch, StoreWriter(tmp_path / "store", MANIFEST) as store:
        patch.setattr(Path, "replace", copying(Path.replace))
        patch.setattr(Path, "unlink", copying(Path.unlink))
        store.add([row(2)], vectors(2))
    for file, content in copies[step].items():
        copy = tmp_path / "killed" / file.relative_to(tmp_path / "store")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
    assert_holds(ActivationStore(tmp_path / "killed"), [0, 1] if step < 3 else [0, 1, 2])
    with StoreWriter(tmp_path / "killed", MANIFEST) as store:
        store.add([row(2)], vectors(2))
    assert_holds(ActivationStore(tmp_path / "killed"), [0, 1, 2])
    assert len(files(tmp_path / "killed")) == 3


@pytest.mark.parametrize("writes_left", [0, 1])
def test_a_full_disk_leaves_the_store_as_it_was(tmp_path, monkeypatch, writes_left):
    fill(tmp_path, [0, 1])
    before, room = files(tmp_path), iter(range(writes_left))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("anchor_evals.core.files.os", SimpleNamespace(fsync=fsync))
    with pytest.raises(InputError, match=r"No space left.*eval-retry"):
        fill(tmp_path, [1, 2])
    assert files(tmp_path) == before


def test_a_disk_that_is_too_small_is_refused(tmp_path):
    with StoreWriter(tmp_path, MANIFEST) as store:
        assert "100,000 rows x 2 layers x 3 positions x width 4 = 7.2 MB" in store.check_room(100_000)
        with pytest.raises(InputError, match=r"too small.*72,000,000\.0 GB"):
            store.check_room(10**15)


@pytest.mark.parametrize("kept", [0, 0.3, 0.95, None])
@pytest.mark.parametrize("name", ["shards/0000000{}.safetensors", "index/0000000{}.jsonl"])
@pytest.mark.parametrize("number", [1, 2])
def test_a_cut_off_file_is_named_and_the_rest_still_opens(tmp_path, number, name, kept):
    fill(tmp_path, *([[2, 3], [0, 1]] if number == 1 else [[0, 1], [2, 3]]))
    name = name.format(number)
    file = tmp_path / name
    if kept is None:
        file.unlink()
    else:
        os.truncate(file, int(file.stat().st_size * kept))
    with pytest.raises(InputError, match=f"{name}.*anchor-evals capture"):
        ActivationStore(tmp_path).read(layer=0, position="pre")
    assert_holds(ActivationStore(tmp_path, skip_damaged=True), [0, 1])
    fill(tmp_path, [2, 3])
    assert_holds(ActivationStore(tmp_path), range(4))
    assert len(files(tmp_path)) == 5


def test_a_copy_without_its_index_is_not_an_empty_store(tmp_path):
    fill(tmp_path, [0, 1])
    shutil.rmtree(tmp_path / "index")
    with pytest.raises(InputError, match=r"00000001\.jsonl is missing"):
        ActivationStore(tmp_path)


def test_a_second_writer_is_refused_and_a_reader_follows_the_first(tmp_path):
    with StoreWriter(tmp_path, MANIFEST) as first:
        first.add([row(1)], vectors(1))
        with pytest.raises(InputError, match="Another run is writing"):
            StoreWriter(tmp_path, MANIFEST)
        readers = ActivationStore(tmp_path), ActivationStore(tmp_path)
        first.add([row(0)], vectors(0))
    assert_holds(readers[0], [1])
    with StoreWriter(tmp_path, MANIFEST) as second:
        second.add([row(1, response="other")], vectors(5))
    with pytest.raises(InputError, match="Open it again"):
        readers[1].read(layer=0, position="pre")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model": "other"}, "model is 'm' in the store and 'other' here"),
        ({"revision": "abc"}, "revision is None"),
        ({"dtype": "bfloat16"}, "dtype is 'float32'"),
        ({"site": "attention"}, "site is 'block'"),
        ({"layers": [0, 6]}, "layers is"),
        ({"positions": ["pre", "frac40", "end"]}, "positions is"),
        ({"run": {"seed": 1}}, "seed is None"),
    ],
)
def test_other_settings_are_refused_by_name(tmp_path, change, named):
    fill(tmp_path, [0])
    before = files(tmp_path)
    with pytest.raises(InputError, match=named):
        StoreWriter(tmp_path, replace(MANIFEST, **change))
    assert files(tmp_path) == before
    StoreWriter(tmp_path, replace(MANIFEST, package_version="9")).close()


def test_a_newer_format_is_neither_read_nor_written(tmp_path):
    fill(tmp_path, [0])
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 3, "unheard_of": True}))
    for opening in (ActivationStore, lambda path: StoreWriter(path, MANIFEST)):
        with pytest.raises(InputError, match=r"store format 3.*Upgrade"):
            opening(tmp_path)


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    for path in (tmp_path, tmp_path / "thesis.tex"):
        with pytest.raises(InputError, match="not an activation store"):
            StoreWriter(path, MANIFEST)
        with pytest.raises(InputError, match="not an activation store"):
            ActivationStore(path)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]


@pytest.mark.slow
def test_memory_is_flat_in_writing_and_one_layer_in_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_SHARD_BYTES", 2**20)
    manifest = replace(MANIFEST, layers=list(range(16)), width=512)
    one = np.ones((1, 16, 3, 512), np.float32)

    def peak(work, *arguments):
        tracemalloc.start()
        work(*arguments)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    def write(count):
        with StoreWriter(tmp_path / str(count), manifest) as store:
            for number in range(count):
                store.add([row(number, response="x" * 10_000)], one)

    assert peak(write, 300) < 1.2 * peak(write, 30)
    store = ActivationStore(tmp_path / "300")
    assert peak(lambda: store.read(layer=3, position="end")) < 1.5 * 300 * 512 * 4


def test_the_store_needs_neither_inspect_nor_torch():
    code = (
        "import sys, anchor_evals.store.writer, anchor_evals.store.reader, anchor_evals.capture.traces;"
        "print({'inspect_ai', 'torch', 'pandas', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("version", [1, 2])
def test_a_store_of_each_format_opens(version):
    store = ActivationStore(Path(__file__).parents[1] / "fixtures" / f"v{version}" / "store")
    assert (store.manifest.format, store.manifest.model, store.manifest.site) == (version, "tiny", "block")
    assert (store.layers, store.positions) == ([0, 2], ["pre", "frac50", "end"])
    assert store.rows.id.tolist() == ["q00", "q01"]
    assert store.rows.answer.tolist() == ["B", "B"]
    row = store.rows.iloc[1]
    assert row.generated_text[: row.text_offsets["end"]] == "It is in Italy. "
    found = store.read(layer=2, position="end")
    np.testing.assert_array_equal(
        found[:, :3], [[-5.84375, -0.428466796875, -3.28125], [-4.6640625, 2.30078125, -2.779296875]]
    )


def test_a_store_of_an_earlier_task_version_takes_only_replies_of_that_version(tmp_path):
    path = shutil.copytree(Path(__file__).parents[1] / "fixtures/v2/store", tmp_path / "store")
    before, stored = files(path), Manifest.read(path)
    with pytest.raises(InputError, match=r"version 1 of its task.*version 3.*another folder"):
        StoreWriter(path, replace(stored, run=stored.run | {"task_version": 3}))
    assert files(path) == before
    StoreWriter(path, stored).close()
    rows = ActivationStore(path).rows
    assert rows.keyword_in_shown_text.equals(rows.mentioned)
