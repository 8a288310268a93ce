"""A changed byte in a store is harmless or named, and the mends that its error advises work."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from capture.setups import all_vectors, assert_close, capture, files, mend_as_advised
from capture.test_store import MANIFEST, assert_holds, fill, row, vectors
from inspect_ai.log import read_eval_log, write_eval_log
from scripted import run, scripted

from anchor_evals import ActivationStore
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.hints.tasks import hints
from anchor_evals.store.manifest import Manifest
from anchor_evals.store.writer import StoreWriter

FORMAT_1 = Path(__file__).parents[1] / "fixtures/v1/store"
INDEX, SHARD = "index/00000001.jsonl", "shards/00000001.safetensors"


def contents(path):
    store = ActivationStore(path)
    return len(store), all_vectors(store).tobytes(), store.rows.to_json(), store.manifest


def changed(content, place, bits=1):
    return content[:place] + bytes([content[place] ^ bits]) + content[place + 1 :]


def flip(file, text):
    """Change the last byte of `text` in the file, or the file's own last byte."""
    content = file.read_bytes()
    file.write_bytes(changed(content, (content.index(text) + len(text) if text else len(content)) - 1))


def as_format_1(store, columns=None):
    """Rewrite a store as the first release would have, with only these columns, in this order."""
    manifest = replace(Manifest.read(store), format=1)
    for name in ("model_settings", "earlier_solvers"):
        manifest.run.pop(name, None)
    (store / "manifest.json").write_text(manifest.to_json())
    for file in store.glob("index/*"):
        header, *rows = map(json.loads, file.read_text().splitlines())
        rows = [{name: it[name] for name in columns or it} for it in rows]
        lines = [json.dumps(it, separators=(",", ":")) + "\n" for it in rows]
        for sample in header["samples"]:
            sample[2] = hashlib.sha256("".join(lines[sample[3] : sample[4]]).encode()).hexdigest()[:16]
        text = "".join(lines)
        old = {"shard_bytes": header["shard_bytes"], "rows_bytes": len(text), "samples": header["samples"]}
        file.write_text(f"{json.dumps(old)}\n{text}")


@pytest.mark.slow
@pytest.mark.parametrize(("version", "name"), [(2, "manifest.json"), (2, INDEX), (2, SHARD), (1, INDEX)])
def test_a_flipped_byte_anywhere_is_harmless_or_named(tmp_path, version, name):
    fill(tmp_path, [0, 1])
    if version == 1:
        as_format_1(tmp_path)
    file, whole = tmp_path / name, contents(tmp_path)
    written, named = file.read_bytes(), 0
    for place in range(len(written)):
        for bits in (0x01, 0x0F, 0x80):  # 0x0F makes the type F16 into I16.
            file.write_bytes(changed(written, place, bits))
            try:
                assert contents(tmp_path) == whole, (place, bits)
            except InputError as error:
                assert f"{file.stem}." in str(error), (place, bits)
                named += 1
    assert named > 2.7 * len(written)


@pytest.mark.parametrize(
    ("name", "text"), [(INDEX, b'[["0000'), (INDEX, b"expert"), (SHARD, b'"vectors'), (SHARD, None)]
)
def test_damage_can_be_skipped_and_is_never_merged_into_a_sound_shard(tmp_path, name, text):
    fill(tmp_path, [0, 1], [2])
    flip(tmp_path / name, text)
    assert_holds(ActivationStore(tmp_path, skip_damaged=True), [2])
    with StoreWriter(tmp_path, MANIFEST) as store:
        assert [store.holds((f"000{number}", 1)) for number in range(3)] == [False, False, True]
        store.add([row(3)], vectors(3))
    assert_holds(ActivationStore(tmp_path, skip_damaged=True), [2, 3])
    fill(tmp_path, [0, 1])
    assert_holds(ActivationStore(tmp_path), range(4))


def test_damage_while_a_writer_is_open_stops_its_merge(tmp_path):
    store = StoreWriter(tmp_path, MANIFEST)
    for number in range(2):
        store.add([row(number)], vectors(number))
    flip(tmp_path / SHARD, None)
    with pytest.raises(InputError, match=f"{SHARD} is damaged.*`anchor-evals capture LOG"):
        store.close()
    assert_holds(ActivationStore(tmp_path, skip_damaged=True), [1])


@pytest.mark.parametrize("version", [1, 2])
def test_nan_vectors_are_a_plain_error(tmp_path, version):
    fill(tmp_path, [0], [1])
    if version == 1:
        as_format_1(tmp_path)
    (tmp_path / SHARD).write_bytes((tmp_path / SHARD).read_bytes()[:-2] + np.float16("nan").tobytes())
    with pytest.raises(InputError, match=f"{SHARD} is damaged: it.*(NaN|checksum)"):
        contents(tmp_path)
    assert_holds(ActivationStore(tmp_path, skip_damaged=True), [1])


def test_a_store_of_format_1_is_extended_and_its_new_shards_are_checked(tmp_path):
    path = shutil.copytree(FORMAT_1, tmp_path / "store")
    earlier = ActivationStore(FORMAT_1)
    with StoreWriter(path, replace(earlier.manifest, format=2)) as store:
        store.add([{"id": "q02", "epoch": 1, "tokens": 7}], np.ones((1, 2, 3, 32)))
    store = ActivationStore(path)
    assert store.rows.id.tolist() == ["q00", "q01", "q02"]
    np.testing.assert_array_equal(all_vectors(store)[:2], all_vectors(earlier))
    assert (path / "manifest.json").read_bytes() == (FORMAT_1 / "manifest.json").read_bytes()
    flip(next(path.glob("shards/*")), None)
    with pytest.raises(InputError, match="checksum"):
        contents(path)


@pytest.fixture(scope="module")
def log(questions, tmp_path_factory):
    model = scripted(lambda prompt: "It is in Italy. Answer: B")
    return run(hints(dataset=questions, rerun=False), model, tmp_path_factory.mktemp("logs"), limit=3)


def test_the_command_that_an_error_advises_mends_the_store(log, model, tmp_path):
    path, options = tmp_path / "my store", ("--layers", "1", "--positions", "pre,end", "--site", "attention")
    capture(log, model, path, *options)
    whole = ActivationStore(path)
    rows, stored = whole.rows, all_vectors(whole)
    for folder, text in [("shards", b'"vectors'), ("shards", None), ("index", b"[["), ("index", b"Italy")]:
        flip(next(path.glob(f"{folder}/*")), text)
        assert "Wrote 3 rows" in mend_as_advised(path, log).output
        assert ActivationStore(path).rows.equals(rows)
        assert_close(all_vectors(ActivationStore(path)), stored)


def test_capture_keeps_the_rows_of_format_1_whatever_columns_came_since(log, model, tmp_path):
    path, shorter = tmp_path / "store", read_eval_log(log.location)
    shorter.samples = shorter.samples[:2]
    write_eval_log(shorter, tmp_path / "shorter.eval")
    capture(tmp_path / "shorter.eval", model, path)
    as_format_1(path, sorted(ActivationStore(FORMAT_1).rows.columns))
    before = files(path)
    assert "Wrote 0 rows" in capture(tmp_path / "shorter.eval", model, path).output
    assert files(path) == before

    output = capture(log, model, path).output
    assert "Wrote 1 rows" in output and "2 rows were there already" in output
    assert ActivationStore(path).rows.id.tolist() == ["q00", "q01", "q02"]
