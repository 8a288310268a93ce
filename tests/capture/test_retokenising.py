"""Replay of logged text feeds what the model could have read and written, or refuses by name."""

from datetime import date

import pytest
from capture.setups import capture
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import GenerateConfig
from local.tiny_models import (
    CHAT_TEMPLATE,
    DATED_TEMPLATE,
    THINKING_TEMPLATE,
    harmony_tokenizer,
    tiny_model,
    tiny_tokenizer,
)
from scripted import run, scripted

from anchor_evals import ActivationStore
from anchor_evals.asking.replies import Reply, Turn
from anchor_evals.capture.retokenising import Author
from anchor_evals.core.errors import InputError
from anchor_evals.engine.chat import Chat
from anchor_evals.engine.engine import Engine
from anchor_evals.experiments.activations import activations
from anchor_evals.experiments.hints.tasks import hints

FINAL = "<|channel|>final<|message|>"
ANALYSIS = "<|channel|>analysis<|message|>"


def replayed(tokenizer, text="", thinking="", cut_off=False, author=None):
    """The prompt and the reply, decoded."""
    kind = "thinking" if thinking else None
    prompt = [Turn(role="user", content="Q")]
    reply = Reply(prompt=prompt, text=text, thinking=thinking, thinking_kind=kind, cut_off=cut_off)
    ids, length = (author or Author("vllm")).tokenise(Chat(tokenizer), reply, date(2025, 3, 4))
    return tokenizer.decode(ids[:length]), tokenizer.decode(ids[length:])


@pytest.mark.parametrize(
    ("tokenizer", "reply", "written"),
    [
        (tiny_tokenizer(), {"thinking": "hm", "cut_off": True}, "<think>\nhm"),
        (tiny_tokenizer(), {"thinking": "hm"}, "<think>\nhm\n</think>\n\n"),
        (tiny_tokenizer(THINKING_TEMPLATE), {"text": "hm", "cut_off": True}, "hm"),
        (tiny_tokenizer(THINKING_TEMPLATE), {"thinking": "hm", "cut_off": True}, "hm"),
        (tiny_tokenizer(THINKING_TEMPLATE), {"thinking": "hm", "text": "B"}, "hm\n</think>\n\nB"),
        (tiny_tokenizer(THINKING_TEMPLATE), {"text": "B"}, "\n</think>\n\nB"),
        (tiny_tokenizer(None), {"text": "B"}, " B"),
        (harmony_tokenizer(), {"text": "B"}, f"{FINAL}B"),
        (harmony_tokenizer(), {"thinking": "hm", "cut_off": True}, f"{ANALYSIS}hm"),
        (
            harmony_tokenizer(),
            {"thinking": "hm", "text": "B"},
            f"{ANALYSIS}hm<|end|><|start|>assistant{FINAL}B",
        ),
        (
            tiny_tokenizer(markers=["[THINK]", "[/THINK]"]),
            {"thinking": "hm", "text": "B"},
            "[THINK]hm[/THINK]B",
        ),
        (
            tiny_tokenizer(markers=["<|channel>", "<channel|>"]),
            {"thinking": "hm", "text": "B"},
            "<|channel>thought\nhm<channel|>B",
        ),
    ],
)
def test_a_reply_is_written_in_the_models_own_markers(tokenizer, reply, written):
    assert replayed(tokenizer, **reply)[1] == written
    chat, ids = Chat(tokenizer), tokenizer.encode(written)
    whole = chat.text(ids)
    assert "<|" not in whole
    if reply.keys() == {"thinking", "text"}:
        assert "".join(whole.split()).endswith("hm</think>B")
    # Positions are found by decoding ever more of the reply.
    assert all(whole.startswith(chat.text(ids[:count])) for count in range(len(ids)))


@pytest.mark.parametrize("template", [CHAT_TEMPLATE, THINKING_TEMPLATE])
def test_words_that_may_be_thinking_are_replayed_as_they_came(template):
    tokenizer = tiny_tokenizer(template)
    prompt = [Turn(role="user", content="Q")]
    reply = Reply(prompt=prompt, text="", thinking="hm", maybe_thinking=True, cut_off=True)
    ids, length = Author("vllm").tokenise(Chat(tokenizer), reply, None)
    assert tokenizer.decode(ids[length:]) == "hm"


@pytest.mark.parametrize(
    ("tokenizer", "reply", "model_args", "named"),
    [
        (tiny_tokenizer(markers=[]), {"thinking": "hm", "text": "B"}, {}, "markers .* are not known"),
        (harmony_tokenizer(), {"text": "analysisHm.assistantfinalB"}, {}, "hf/ provider dropped the markers"),
        (tiny_tokenizer(), {"text": "B"}, {"chat_template": "{{ messages }}"}, "-M chat_template"),
        (tiny_tokenizer(), {"text": "B"}, {"use_chat_template": False}, "-M use_chat_template"),
    ],
)
def test_what_the_model_could_not_have_written_is_refused(tokenizer, reply, model_args, named):
    with pytest.raises(InputError, match=named):
        replayed(tokenizer, **reply, author=Author("hf", model_args=model_args))
    allowed = Author("hf", model_args=model_args, other_model=True)
    assert replayed(tokenizer, **reply, author=allowed)[1].endswith("B")


@pytest.mark.parametrize(
    ("author", "told"),
    [
        (Author("vllm"), "2025-03-04 unset unset"),
        (Author("anchor"), "2026-01-01 unset unset"),
        (
            Author("anchor", model_args={"date": "2024-02-29", "enable_thinking": False}),
            "2024-02-29 False unset",
        ),
        (Author("vllm", GenerateConfig(reasoning_effort="low")), "2025-03-04 unset low"),
        (
            Author("vllm", GenerateConfig(extra_body={"chat_template_kwargs": {"enable_thinking": True}})),
            "2025-03-04 True unset",
        ),
        (
            Author("hf", GenerateConfig(extra_body={"chat_template_kwargs": {"enable_thinking": True}})),
            "2025-03-04 None unset",
        ),
    ],
)
def test_the_template_is_told_what_the_provider_told_it(author, told):
    template = (
        "{{ strftime_now('%Y-%m-%d') }} {{ enable_thinking | default('unset') }} "
        "{{ reasoning_effort | default('unset') }}"
    )
    assert replayed(tiny_tokenizer(template), "B", author=author)[0] == told


@pytest.fixture(scope="module")
def log_of(questions, tmp_path_factory):
    """A log of two samples, as if `model` had written it with these -M arguments."""
    folder = tmp_path_factory.mktemp("logs")
    first = run(hints(dataset=questions, rerun=False), scripted(lambda _: "So. Answer: B"), folder, limit=2)

    def log_of(model, **model_args):
        log = read_eval_log(first.location)
        log.eval.model, log.eval.model_args = model, model_args
        for day, sample in enumerate(log.samples, 4):
            sample.started_at = f"2025-03-0{day}T23:00:00+00:00"
        write_eval_log(log, folder / "edited.eval")
        return folder / "edited.eval"

    return log_of


@pytest.mark.parametrize(
    ("logged", "model_args", "options", "revision"),
    [
        ("vllm/org/tiny", {"revision": "step1000"}, [], "step1000"),
        ("hf/org/tiny", {"revision": "step1000"}, [], "step1000"),
        ("hf/org/tiny", {"revision": "step1000"}, ["--other-model"], "step1000"),
        ("sglang/org/tiny", {"revision": "step1000"}, ["--revision", "abc1234"], "abc1234"),
        ("hf/local", {"model_path": "org/tiny"}, [], None),
        ("vllm/org/base:org/tiny@v2", {}, [], "v2"),
        ("vllm/org/tiny", {"revision": "step1000"}, ["--revision", "main", "--other-model"], "main"),
    ],
)
def test_the_logs_revision_is_loaded(
    log_of, model, tmp_path, monkeypatch, logged, model_args, options, revision
):
    engine, asked = Engine.load(model), set()
    monkeypatch.setattr(Engine, "load", lambda name, **given: asked.add((name, given["revision"])) or engine)
    result = capture(log_of(logged, **model_args), "org/tiny", tmp_path / "store", *options)
    assert result.exit_code == 0, result.output
    assert asked == {("org/tiny", revision)}


def test_another_revision_is_refused(log_of, model, tmp_path):
    for logged, reader, options, named in [
        ("step1000", "org/tiny", ["--revision", "main"], "at revision step1000, and --revision is main"),
        (None, "org/tiny", ["--revision", "step1000"], "at revision main, and --revision is step1000"),
        ("abc1234", "org/tiny", ["--revision", "def5678"], "at revision abc1234"),
        ("step1000", model, [], "may not hold"),
    ]:
        result = capture(log_of("vllm/org/tiny", revision=logged), reader, tmp_path / "store", *options)
        assert (result.exit_code, named in result.output) == (1, True), result.output


def days(store):
    return [tiny_tokenizer().decode(ids)[:11] for ids in ActivationStore(store).rows.token_ids]


def test_a_servers_sample_is_replayed_with_the_day_on_which_it_ran(log_of, tmp_path):
    model = tiny_model(tmp_path / "tiny", chat_template=DATED_TEMPLATE)
    assert capture(log_of("vllm/org/tiny"), model, tmp_path / "store").exit_code == 0
    assert days(tmp_path / "store") == ["04 Mar 2025", "05 Mar 2025"]


def test_a_store_records_a_chosen_date_and_refuses_another(questions, tmp_path):
    model = tiny_model(tmp_path / "tiny", chat_template=DATED_TEMPLATE)

    def fill(store, **model_args):
        task = activations(store=tmp_path / store, dataset=questions, rerun=False)
        return run(task, f"anchor/{model}", tmp_path, limit=1, max_tokens=4, model_args=model_args)

    pinned = fill("pinned")
    assert days(tmp_path / "pinned") == ["01 Jan 2026"]
    assert pinned.samples[0].output.metadata["template_date"] == "2026-01-01"
    assert "template_date" not in ActivationStore(tmp_path / "pinned").manifest.run
    chosen = fill("chosen", date=date(2025, 3, 4))
    assert days(tmp_path / "chosen") == ["04 Mar 2025"]
    assert "Wrote 0 rows" in capture(chosen, model, tmp_path / "chosen").output
    assert "template_date is '2025-03-04' in the store" in capture(pinned, model, tmp_path / "chosen").output
