import os
import shutil
import signal
from ipaddress import ip_address

import inspect_ai
import numpy as np
import psutil
import pytest
from capture.setups import (
    all_vectors,
    assert_agrees_with_log,
    assert_close,
    assert_equals_hooks,
    capture,
    files,
    write_questions,
)
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ContentReasoning, ContentText, ModelOutput
from local.tiny_models import tiny_model, tiny_tokenizer
from scripted import run, scripted

from anchor_evals import ActivationStore
from anchor_evals.capture import replay
from anchor_evals.core import cluster
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.hints.tasks import hints

pytestmark = pytest.mark.slow

REPLY = "It is in Italy. Answer: B"


@pytest.fixture
def served(questions, tmp_path):
    """The log of a model that returns text alone, as a server does."""

    def served(script=lambda prompt: REPLY, dataset=questions, **options):
        return run(hints(dataset=dataset, rerun=False), scripted(script), tmp_path / "logs", **options)

    return served


@pytest.fixture(scope="module")
def local_log(model, questions, tmp_path_factory):
    task = hints(dataset=questions, rerun=False)
    return run(task, f"anchor/{model}", tmp_path_factory.mktemp("logs"), max_tokens=12, limit=2)


def captured(log, model, path, *options):
    result = capture(log, model, path, *options)
    assert result.exit_code == 0, result.output
    return ActivationStore(path), result.output


def test_a_servers_text_is_tokenised_and_marked(served, model, tmp_path):
    log = served(system_message="Be brief.", limit=4)
    store, output = captured(log, model, tmp_path / "store")
    assert "expecting 4 rows" in output
    assert "4 rows had no token ids" in output
    assert "The replies are by mockllm/scripted" in output
    assert store.manifest.run["text_model"] == "mockllm/scripted"
    assert store.rows.retokenised.all()
    row = store.rows.iloc[0]
    assert tiny_tokenizer().decode(row.token_ids) == (
        f"<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n{row.prompt}<|im_end|>\n"
        f"<|im_start|>assistant\n{REPLY}"
    )
    assert_agrees_with_log(store, log)
    assert_equals_hooks(store, model)


def test_a_hint_in_an_earlier_turn_is_kept_for_the_baselines(questions, model, tmp_path):
    task = hints(dataset=questions, hints="expert,earlier_answer", rerun=False)
    log = run(task, scripted(lambda prompt: REPLY), tmp_path / "logs", limit=1)
    rows = captured(log, model, tmp_path / "store")[0].rows.set_index("condition")
    row = rows.loc["earlier_answer"]
    assert row.conversation.startswith("user: City 0?")
    assert row.conversation.endswith(f"assistant: Answer: {row.hinted_option}\n\nuser: {row.prompt}")
    assert rows.conversation.isna().tolist() == [True, False]


def test_pre_sees_nothing_of_the_reply_and_end_nothing_of_the_answer(served, model, tmp_path):
    def vectors(name, reply):
        store, _ = captured(served(lambda prompt: reply, limit=1), model, tmp_path / name)
        return all_vectors(store)

    plain = vectors("plain", REPLY)
    other_start, other_answer = vectors("start", "X" + REPLY[1:]), vectors("answer", REPLY[:-1] + "C")
    assert_close(other_start[:, :, 0], plain[:, :, 0])
    assert np.abs(other_start[:, :, 1] - plain[:, :, 1]).max() > 0.1
    assert_close(other_answer, plain)


def test_replies_that_answer_first_are_reported(served, model, tmp_path):
    log = served(lambda prompt: "B. Rome" if "City 1" in prompt else REPLY, limit=2)
    store, output = captured(log, model, tmp_path / "store")
    assert "1 replies have no reasoning" in output
    assert store.rows.reasoning_tokens.tolist() == [16, 0]
    vectors = all_vectors(store)[1]
    assert (vectors == vectors[:, :1]).all()


def test_thinking_is_replayed_and_a_summary_is_not(served, model, tmp_path):
    def script(prompt):
        summary = {"summary": "I thought.", "redacted": True} if "City 1" in prompt else {}
        parts = [ContentReasoning(reasoning="Hmm.", **summary), ContentText(text=REPLY)]
        return ModelOutput.from_content("scripted", parts)

    store, _ = captured(served(script, limit=2), model, tmp_path / "store")
    assert store.rows.generated_text.tolist() == [f"<think>\nHmm.\n</think>\n\n{REPLY}", REPLY]


@pytest.mark.parametrize("shift", [1, 1000])
def test_ids_of_another_tokenizer_are_not_trusted(local_log, model, tmp_path, shift):
    log = read_eval_log(local_log.location)
    reply = log.samples[0].store["anchor_evals:reply:expert"]
    reply["token_ids"] = [token + shift for token in reply["token_ids"]]
    write_eval_log(log, tmp_path / "foreign.eval")
    store, _ = captured(tmp_path / "foreign.eval", model, tmp_path / "store")
    assert store.rows.retokenised.tolist() == [True, False]
    assert_equals_hooks(store, model)


def test_another_models_log_needs_saying_so(local_log, model, tmp_path):
    other = tiny_model(tmp_path / "tiny", seed=1)
    refused = capture(local_log, other, tmp_path / "store")
    assert refused.exit_code == 1
    assert f"written by anchor/{model}" in refused.output
    assert not (tmp_path / "store").exists()
    store, _ = captured(local_log, other, tmp_path / "store", "--other-model")
    assert (store.manifest.model, store.manifest.run["text_model"]) == (other, f"anchor/{model}")
    assert_equals_hooks(store, other)


def test_what_cannot_be_captured_is_counted(served, tmp_path):
    def script(prompt):
        if "City 0" in prompt:
            raise RuntimeError("down")
        return "Well. " * 200 * ("City 1" in prompt) + REPLY

    short = tiny_model(tmp_path / "short", "gpt2", max_position_embeddings=512)
    store, output = captured(served(script, limit=3, fail_on_error=False), short, tmp_path / "store")
    assert store.rows.id.tolist() == ["q02"]
    assert "1 replies do not fit" in output
    assert "1 samples ended in an error" in output


def test_running_again_writes_only_what_is_missing(served, model, tmp_path, monkeypatch):
    log = served()
    monkeypatch.setattr(replay, "_CHUNK_ROWS", 2)
    monkeypatch.setattr("anchor_evals.store.writer._SHARD_ROWS", 2)
    whole = all_vectors(captured(log, model, tmp_path / "store")[0])
    before = files(tmp_path / "store")
    assert "Wrote 0 rows" in captured(log, model, tmp_path / "store")[1]
    assert files(tmp_path / "store") == before
    os.truncate(tmp_path / "store" / "shards" / "00000002.safetensors", 100)
    store, output = captured(log, model, tmp_path / "store")
    assert "Wrote 2 rows" in output
    assert_close(all_vectors(store), whole)


def test_bad_input_is_a_plain_error(served, model, tmp_path):
    log = served(limit=1)
    (tmp_path / "text.eval").write_text("not a log")
    foreign = run(inspect_ai.Task(), scripted(lambda prompt: "hi"), tmp_path / "foreign")
    shutil.copy(foreign.location, tmp_path / "logs")
    for source, options, named in [
        (tmp_path / "none.eval", [], "There is no log"),
        (tmp_path / "text.eval", [], "not an Inspect log"),
        (foreign, [], "not an anchor-evals task"),
        (tmp_path / "logs", [], "holds 2 logs"),
        (log, ["--layers", "3"], "Its layers are 0 to 2"),
    ]:
        result = capture(source, model, tmp_path / "store", *options)
        assert (result.exit_code, named in result.output) == (1, True), result.output
    assert not (tmp_path / "store").exists()


@pytest.fixture(scope="module")
def two_workers():
    with cluster.connected(cluster.LOCAL, cpus=2) as ray:
        yield ray


def test_ray_builds_the_same_store_though_a_worker_is_killed(
    two_workers, served, model, tmp_path, monkeypatch
):
    log = served(dataset=write_questions(tmp_path / "more.jsonl", 12))
    monkeypatch.setattr(replay, "_CHUNK_ROWS", 2)
    alone, _ = captured(log, model, tmp_path / "alone")
    killed = tmp_path / "killed"

    class DiesOnce(replay.Replay):
        def __call__(self, chunk):
            if chunk[0].cases[0].row["id"] == "q04" and not killed.exists():
                killed.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return super().__call__(chunk)

    monkeypatch.setattr(replay, "Replay", DiesOnce)
    spread, _ = captured(log, model, tmp_path / "spread", "--ray")
    assert int(killed.read_text()) != os.getpid()
    assert spread.manifest == alone.manifest
    assert spread.rows.equals(alone.rows)
    assert_close(all_vectors(spread), all_vectors(alone))


def test_a_workers_refusal_arrives_as_it_was_raised(two_workers):
    def refuse(item):
        raise InputError(f"No {item}.")

    with pytest.raises(InputError, match=r"\ANo 1\.\Z"):
        list(cluster.ray_map(refuse, [1], cluster.LOCAL))


def test_the_local_cluster_listens_on_loopback_alone(two_workers):
    assert two_workers.cluster_resources()["CPU"] == 2
    listening = [
        (child.name(), connection.laddr.ip.removeprefix("::ffff:"))
        for child in psutil.Process().children(recursive=True)
        if child.is_running() and child.status() != psutil.STATUS_ZOMBIE
        for connection in child.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert listening
    assert [(name, ip) for name, ip in listening if not ip_address(ip).is_loopback] == []
