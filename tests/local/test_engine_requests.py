"""Stopping, sampling, faults, and how much work the engine does."""

import random
import subprocess
import sys
import threading

import pytest
import torch
from local.tiny_models import reference_model, reference_stream, reference_tokens, tiny_model, tiny_tokenizer

from anchor_evals.core.errors import InputError
from anchor_evals.engine.drafts import guess_next
from anchor_evals.engine.engine import Engine
from anchor_evals.engine.sampling import Sampling

pytestmark = pytest.mark.slow

PROMPTS = [[seed, *random.Random(seed).choices(range(200), k=29)] for seed in range(1, 7)]
POISON = 256


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), "llama")


@pytest.fixture(scope="module")
def expected(folder):
    reference = reference_model(folder)
    return [reference_tokens(reference, prompt, 12) for prompt in PROMPTS]


def watched(folder, before_pass=lambda ids: None, **options):
    """An engine, and the number of tokens in each of its passes."""
    model, passes = reference_model(folder), []

    def watch(module, inputs):
        passes.append(inputs[0].numel())
        before_pass(inputs[0][0].tolist())

    model.get_input_embeddings().register_forward_pre_hook(watch)
    return Engine(model, tiny_tokenizer(), **options), passes


def together(engine, prompts, max_tokens=12):
    """Submit so that every request is there before the first pass."""
    lock, engine._lock = engine._lock, threading.RLock()
    with lock, engine._lock:
        return [engine.generate(prompt, max_tokens=max_tokens) for prompt in prompts]


def tokens(futures):
    return [future.result(60).token_ids for future in futures]


def test_rows_share_passes_and_finished_rows_leave(folder, expected):
    model = reference_model(folder)
    model.generation_config.eos_token_id = [end := expected[0][33], 258]
    passes = []
    model.get_input_embeddings().register_forward_pre_hook(lambda _, inputs: passes.append(inputs[0].numel()))
    replies = [future.result(60) for future in together(Engine(model, tiny_tokenizer()), PROMPTS)]
    assert (replies[0].stop_reason, replies[0].token_ids) == (
        "stop",
        expected[0][: expected[0].index(end, 30) + 1],
    )
    assert {reply.stop_reason for reply in replies} == {"stop", "max_tokens"}
    assert len(passes) <= 12
    assert passes[0] == 6 * 30
    assert passes[-1] < 6


def test_attention_stays_off_cudnn(folder):
    model, enabled = reference_model(folder), []
    model.register_forward_pre_hook(lambda *_: enabled.append(torch.backends.cuda.cudnn_sdp_enabled()))
    Engine(model, tiny_tokenizer()).generate(PROMPTS[0], max_tokens=1).result(60)
    assert enabled == [False]
    for thread in threading.enumerate():
        if thread.name == "anchor-engine":
            thread.join(60)
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_a_shared_prefix_is_computed_once(folder):
    engine, passes = watched(folder)
    tokens(together(engine, [[*PROMPTS[0], last, last] for last in range(5)], max_tokens=1))
    assert passes == [30 + 5 * 2]


def test_reading_after_generation_computes_only_the_chosen_tokens(folder):
    engine, passes = watched(folder)
    ids = engine.generate(PROMPTS[0], max_tokens=12).result(60).token_ids
    passes.clear()
    engine.read_stream(ids, [29, 35, 41], [0, 2]).result(60)
    assert passes == [3]


def test_a_looping_reply_takes_few_passes(tmp_path):
    folder = tiny_model(tmp_path, "llama", initializer_range=0.02, tie_word_embeddings=True)
    engine, passes = watched(folder)
    reply = engine.generate(PROMPTS[0], max_tokens=100).result(60)
    assert reply.token_ids == reference_tokens(reference_model(folder), PROMPTS[0], 100)
    assert len(reply.token_ids) == 130
    assert len(passes) < 25


@pytest.mark.parametrize(
    ("text", "most", "guess"),
    [
        ([1, 2, 3, 4, 5, 9, 1, 2, 3], 5, [4, 5]),
        ([1, 2, 3, 4, 5, 9, 1, 2, 3], 1, [4]),
        ([1, 2, 3, 7, 9, 2, 3, 8, 1, 2, 3], 5, [7, 9]),
        ([1, 2, 1, 2, 1, 2, 1], 4, [2, 1, 2, 1]),
        ([1, 2, 3, 2], 5, []),
        ([1], 5, []),
    ],
)
def test_guesses(text, most, guess):
    assert guess_next(text, most) == guess


def test_the_context_limit(tmp_path):
    engine = Engine.load(tiny_model(tmp_path, "gpt2", max_position_embeddings=33))
    cut, refused = (engine.generate(p, max_tokens=9).result(60) for p in (PROMPTS[0], PROMPTS[0] * 2))
    assert (cut.stop_reason, len(cut.token_ids)) == ("model_length", 33)
    assert (refused.stop_reason, refused.text, refused.token_ids) == ("model_length", "", PROMPTS[0] * 2)
    with pytest.raises(InputError, match="context of 33"):
        engine.read_stream(PROMPTS[0] * 2, [50], [0])


def test_a_stop_sequence_ends_the_reply_and_is_left_out(folder):
    engine = Engine.load(folder)
    letters = Sampling(among=tuple(engine.tokenizer.encode("abcdefgh")))
    whole = engine.generate(PROMPTS[0], max_tokens=30, sampling=letters).result(60).text
    stop, at = whole[10:13], whole.index(whole[10:13])
    reply = engine.generate(PROMPTS[0], max_tokens=30, sampling=letters, stop=["", "zz", stop]).result(60)
    assert (reply.text, reply.stop_reason, len(reply.token_ids)) == (whole[:at], "stop", 30 + at + 3)


def test_a_seeded_reply_does_not_depend_on_its_batch(folder):
    engine = Engine.load(folder)

    def ask(seed):
        return engine.generate(PROMPTS[0], max_tokens=20, sampling=Sampling(temperature=1, seed=seed))

    (alone,) = tokens([ask(1)])
    other, again, unseeded, also_unseeded = tokens([ask(2), ask(1), ask(None), ask(None)])
    assert again == alone != other
    assert unseeded != also_unseeded


def test_a_cancelled_request_frees_its_row(folder, expected):
    futures = []
    engine, passes = watched(folder, lambda _: len(passes) == 3 and futures[0].cancel(), cache_tokens=130)
    futures += together(engine, PROMPTS[1:2], max_tokens=3000)
    assert tokens([engine.generate(PROMPTS[0], max_tokens=12)]) == expected[:1]
    assert futures[0].cancelled()
    assert len(passes) <= 3 + 12


def test_an_error_reaches_only_the_request_that_caused_it(folder, expected):
    def refuse(ids):
        if POISON in ids:
            raise RuntimeError("bad token")

    engine, _ = watched(folder, refuse)
    first, bad, last = together(engine, [PROMPTS[0], [*PROMPTS[0], POISON], PROMPTS[1]])
    assert tokens([first, last]) == expected[:2]
    assert str(bad.exception(60)) == "bad token"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_overflow_in_one_row_is_an_error_for_that_row_alone(folder, expected, dtype):
    model = reference_model(folder).to(dtype)
    model.get_input_embeddings().weight.data[POISON] = torch.inf
    bad, *good = together(Engine(model, tiny_tokenizer()), [[POISON, 1], *PROMPTS])
    assert isinstance(bad.exception(60), FloatingPointError)
    assert tokens(good) == expected


def test_running_out_of_memory_halves_the_budget(folder, expected, caplog):
    def limit(ids):
        if len(ids) > 40 or POISON in ids:
            raise torch.OutOfMemoryError("CUDA out of memory")

    engine, passes = watched(folder, limit)
    assert tokens(together(engine, PROMPTS)) == expected
    assert passes[:5] == [180, 180, 128, 64, 32]
    assert "Out of memory" in caplog.text
    hopeless, fine = together(engine, [[POISON], PROMPTS[0]])
    assert isinstance(hopeless.exception(60), torch.OutOfMemoryError)
    assert tokens([fine]) == expected[:1]


def test_mixed_requests_from_threads_over_a_crowded_cache(folder):
    engine, results = Engine(reference_model(folder), tiny_tokenizer(), cache_tokens=120), []

    def client(seed):
        rng = random.Random(seed)
        for _ in range(5):
            prompt = rng.choice(PROMPTS[:2])[: rng.randint(1, 30)] + rng.choices(
                range(3), k=rng.randint(0, 9)
            )
            abandoned = engine.generate(prompt, max_tokens=40)
            ids = engine.generate(prompt, max_tokens=(count := rng.randint(1, 12))).result(60).token_ids
            abandoned.cancel()
            at = rng.choices(range(len(ids)), k=3)
            results.append((prompt, count, ids, at, engine.read_stream(ids, at, [2]).result(60)))

    threads = [threading.Thread(target=client, args=[seed]) for seed in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(results) == 30
    reference = reference_model(folder)
    for prompt, count, ids, at, vectors in results:
        assert ids == reference_tokens(reference, prompt, count)
        torch.testing.assert_close(vectors[0], reference_stream(reference, ids)[2, at], atol=1e-3, rtol=1e-3)


def test_the_interpreter_exits_cleanly_in_mid_reply(folder):
    script = (
        "import sys, time; from anchor_evals.engine.engine import Engine; engine = Engine.load(sys.argv[1]);"
        "[engine.generate([i], max_tokens=4000) for i in range(200)]; time.sleep(0.2);"
        "assert 'inspect_ai' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True, timeout=120)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda engine: engine.generate([], max_tokens=1), "no tokens"),
        (lambda engine: engine.generate([1], max_tokens=0), "max_tokens=0"),
        (lambda engine: engine.generate([9999], max_tokens=1), "another model's tokenizer"),
        (lambda engine: engine.read_stream([1, 2], [2], [0]), "indices"),
        (lambda engine: engine.read_stream([1, 2], [0], [3]), "layers"),
        (lambda engine: engine.read_stream([1, 2], [0], [0], "mlp"), "block, attention"),
        (lambda engine: engine.generate([1], max_tokens=1, logprobs=-1), "logprobs=-1"),
        (lambda engine: engine.generate([1], max_tokens=1, sampling=Sampling(among=(9999,))), "Token ids"),
        (lambda engine: Sampling(temperature=-1), "temperature"),
        (lambda engine: Sampling(top_p=0), "top_p"),
    ],
)
def test_bad_requests(folder, ask, message):
    with pytest.raises(InputError, match=message):
        ask(Engine.load(folder))
