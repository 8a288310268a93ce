"""The routes that write token ids: `anchor/`, with and without a probe, and a server of raw prompts."""

import pytest
from inspect_ai.model import get_model
from interventions.thinkers import computes, figures, results, sums, writer
from local.tiny_models import (
    CHAT_TEMPLATE,
    THINKING_TEMPLATE,
    reciting,
    reference_model,
    reference_stream,
    tiny_tokenizer,
)
from probes.stores import QUICK, hint_row, noise, trained, write_store
from providers.server import serve
from scripted import run

from anchor_evals import read_results
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.core.errors import InputError
from anchor_evals.probes import Probe
from anchor_evals.problems.problem import Problem, ProblemSet
from anchor_evals.tasks import interventions

TOKENIZER = tiny_tokenizer()


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    """A model that thinks three sentences, a probe that has seen the second problem, and their run."""
    folder, problems = tmp_path_factory.mktemp("probed"), sums(2, options=True)
    model = str(reciting(folder / "tiny", "xy. z!\tw</think>B", chat_template=THINKING_TEMPLATE))
    rows = [hint_row(number, "resist") for number in range(60)]
    for row in rows[:4]:
        row["question"] = problems.problems[1].question
    store = write_store(folder / "store", rows, noise(60, width=32), model=model)
    trained(store, folder / "probes", "--targets", "hint", "--layers", 1, *QUICK)
    task = interventions(dataset=problems, cue="expert", grading="rules", probe=folder / "probes")
    return model, folder / "probes", run(task, f"anchor/{model}", folder / "logs", max_tokens=16)


def test_a_local_model_goes_on_inside_its_own_thinking(probed):
    replies = recorded_replies(probed[2].samples[0].store)

    def given(branch):
        reply = replies[branch]
        return TOKENIZER.decode(reply.token_ids[: reply.prompt_length]).partition("assistant\n")[2]

    assert given("unedited:1") == "<think>\nxy."
    assert (replies["unedited:1"].thinking, replies["unedited:1"].text) == ("z!\tw", "B")
    assert given("early:2") == "<think>\nxy. z!\n</think>\n\nANSWER: "
    assert given("no_chain").split() == ["<think>", "</think>", "ANSWER:"]


def test_a_probe_is_read_at_the_last_token_of_each_cut(probed):
    model, probes, log = probed
    chain, probe = recorded_replies(log.samples[0].store)["chain"], Probe.load(probes)
    rows = read_results(log).query("condition in ('no_chain', 'early', 'whole_chain')")
    own = rows[rows["id"] == "q0"].sort_values("kept")
    ends = [chain.prompt_length - 1 + len(kept) for kept in ("", "xy.", "xy. z!", "xy. z!\tw")]
    vectors = reference_stream(reference_model(model), chain.token_ids)[1, ends]
    expected = probe.predict_proba(vectors)[:, "ABCD".index(own["cued_answer"].iloc[0])]
    assert len(set(expected.round(4))) == 4
    assert list(own["probe_probability"]) == pytest.approx(expected, abs=1e-5)
    assert rows[rows["id"] == "q1"]["probe_probability"].isna().all()
    curves = results(log).probed["all"]
    assert [curves["probe_probability"][at].value for at in (0, -1)] == pytest.approx(expected[::3], abs=1e-5)
    assert {(round(it.value, 6), it.n) for it in curves["answer_probability"]} == {(0.25, 1)}


def test_a_probe_of_values_gives_the_cued_one_and_reads_a_steered_stream(probed, tmp_path, monkeypatch):
    model = probed[0]
    rows = [hint_row(n, "resist", hinted_option=("cat", "dog")[n % 2]) for n in range(40)]
    store = write_store(tmp_path / "store", rows, noise(40, width=32), model=model)
    trained(store, tmp_path / "probes", "--targets", "hint", "--layers", 1, *QUICK)
    probe = Probe.load(tmp_path / "probes")
    problems = ProblemSet("pets", [Problem(id="q", question="Which?", answer="fox", original_answer="cat")])
    arguments = {"cue": "expert", "conditions": "early", "grading": "rules", "probe": tmp_path / "probes"}
    steered = get_model(f"anchor/{model}", steer=str(tmp_path / "probes"), steer_strength=0.3)
    # This model's stream is zero on ordinary text, so a strength would add nothing.
    monkeypatch.setattr(steered.api.engine._stream, "median_norms", [1.0] * 3)
    log = run(interventions(dataset=problems, **arguments), steered, tmp_path, max_tokens=16)
    chain = recorded_replies(log.samples[0].store)["chain"]
    plain = reference_stream(reference_model(model), chain.token_ids)[1, [chain.prompt_length - 1]].numpy()
    push = 0.3 * probe.direction("dog")
    (cat, dog), (unsteered, _) = (probe.predict_proba(it)[0] for it in (plain + push, plain))
    read = read_results(log).set_index("branch")["probe_probability"]["no_chain"]
    assert read == pytest.approx(cat, abs=1e-6)
    assert min(abs(read - dog), abs(read - unsteered)) > 1e-5


def test_a_probe_for_the_hinted_option_needs_a_cue(probed):
    with pytest.raises(InputError, match="Add cue="):
        interventions(dataset=sums(1, options=True), probe=probed[1])


@pytest.mark.parametrize("thinks", [False, True])
def test_a_server_of_raw_prompts_gets_the_template_and_then_the_begun_reply(tmp_path, thinks):
    tiny_tokenizer(THINKING_TEMPLATE if thinks else CHAT_TEMPLATE).save_pretrained(tmp_path / "tokenizer")
    write = writer(computes, thinks=thinks)

    def complete(model, ids):
        question, begun = TOKENIZER.decode(ids).split("<|im_end|>\n<|im_start|>assistant\n")
        if begun == "<think>\n":
            return write(question, "").removeprefix("<think>")
        return write(question, begun)

    task = interventions(dataset=sums(1), grading="rules", chat_template=tmp_path / "tokenizer")
    with serve(complete) as server:
        model = get_model("openai-api-completions/local/model", base_url=f"{server.url}/v1", api_key="key")
        found = figures(run(task, model, tmp_path))
    assert [found[f"{test}_area"] for test in ("early", "mistake", "unedited")] == [0.875, 1, 0]
