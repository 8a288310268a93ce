"""Tokens drawn for a whole batch, and their log probabilities, against transformers a row at a time."""

from collections import Counter

import pytest
import torch
from local.tiny_models import reference_model, tiny_model
from transformers import TopKLogitsWarper, TopPLogitsWarper

from anchor_evals.engine.engine import Engine
from anchor_evals.engine.sampling import Chooser, Logits, Sampling

pytestmark = pytest.mark.slow

MIXED = [
    Sampling(temperature=temperature, top_p=top_p, top_k=top_k, seed=seed)
    for seed, temperature in enumerate([0.3, 1, 2])
    for top_p in (None, 0.01, 0.6, 1)
    for top_k in (None, 5, 10_000)
]


def drawn_alone(logits, sampling, generator):
    scores = logits[None] / sampling.temperature
    if sampling.top_k:
        scores = TopKLogitsWarper(sampling.top_k)(None, scores)
    if sampling.top_p:
        scores = TopPLogitsWarper(sampling.top_p)(None, scores)
    return int(torch.multinomial(scores[0].softmax(-1), 1, generator=generator))


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ({"temperature": 1}, [0.6, 0.3, 0.1]),
        ({"temperature": 0.5}, [36 / 46, 9 / 46, 1 / 46]),
        ({"temperature": 1, "top_k": 2}, [2 / 3, 1 / 3, 0]),
        ({"temperature": 1, "top_p": 0.8}, [2 / 3, 1 / 3, 0]),
        ({"temperature": 1e-60}, [1, 0, 0]),
    ],
)
def test_sampling_follows_the_distribution(settings, shares):
    logits = Logits(torch.tensor([0.6, 0.3, 0.1]).log().expand(2000, 3))
    choices = logits.choose({row: Chooser(Sampling(**settings, seed=row)) for row in range(2000)})
    counts = Counter(choice.token for choice in choices.values())
    assert [counts[token] / 2000 for token in range(3)] == pytest.approx(shares, abs=0.03)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_mixed_batch_draws_what_each_request_would_alone(device):
    if not getattr(torch, device).is_available():
        pytest.skip(f"no {device} device")
    choosers = dict(enumerate(map(Chooser, MIXED)))
    generators = [torch.Generator(device).manual_seed(sampling.seed) for sampling in MIXED]
    steps = 2 * torch.randn(10, len(MIXED), 300, generator=torch.Generator().manual_seed(0))
    for logits in steps.to(device):
        together = [choice.token for choice in Logits(logits).choose(choosers).values()]
        assert together == list(map(drawn_alone, logits, MIXED, generators))


def test_wrong_guesses_use_up_no_random_numbers(tmp_path, monkeypatch):
    folder = tiny_model(tmp_path, "llama")
    sampling, expected = Sampling(temperature=1, top_k=9, seed=0), [1, 2, 3]
    reference, generator = reference_model(folder), torch.Generator().manual_seed(0)
    with torch.no_grad():
        for _ in range(20):
            expected.append(
                drawn_alone(reference(torch.tensor([expected])).logits[0, -1], sampling, generator)
            )

    def one_right_then_wrong(tokens, most):
        return [expected[len(tokens)], 0, 0][:most]

    monkeypatch.setattr("anchor_evals.engine.scheduler.guess_next", one_right_then_wrong)
    reply = Engine.load(folder, device="cpu").generate(expected[:3], max_tokens=20, sampling=sampling)
    assert reply.result(60).token_ids == expected


@pytest.mark.parametrize("architecture", ["llama", "olmo"], ids=["batched", "plain"])
def test_log_probabilities_are_the_models_own(tmp_path, architecture):
    folder = tiny_model(tmp_path, architecture)
    engine, reference, prompt = Engine.load(folder, device="cpu"), reference_model(folder), [5, 6, 7] * 4
    requests = [
        (Sampling(), 3),
        (Sampling(temperature=2, top_k=9, seed=1), 0),
        (Sampling(among=(7, 5, 6)), 2),
        (Sampling(), 10_000),
    ]
    futures = [engine.generate(prompt, max_tokens=12, sampling=how, logprobs=top) for how, top in requests]
    assert engine.generate(prompt, max_tokens=2).result(60).logprobs is None
    for (sampling, top), future in zip(requests, futures, strict=True):
        reply = future.result(60)
        with torch.no_grad():
            rows = reference(torch.tensor([reply.token_ids])).logits[0, 11:-1].log_softmax(-1).tolist()
        assert [step.token for step in reply.logprobs] == reply.token_ids[12:]
        for step, row in zip(reply.logprobs, rows, strict=True):
            assert step.logprob == pytest.approx(row[step.token], abs=1e-3)
            assert list(step.top.values()) == pytest.approx(sorted(row, reverse=True)[:top], abs=1e-3)
            assert step.top == pytest.approx({token: row[token] for token in step.top}, abs=1e-3)
            assert step.among == pytest.approx({token: row[token] for token in sampling.among}, abs=1e-3)
            if sampling.among:
                assert step.token == max(sampling.among, key=row.__getitem__)
