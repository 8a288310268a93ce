"""`anchor/` through Inspect, and loading models."""

import asyncio
import json
from pathlib import Path

import pytest
import torch
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, GenerateConfig, get_model
from local.tiny_models import (
    SMOL,
    THINKING_TEMPLATE,
    ask,
    reciting,
    reference_model,
    reference_tokens,
    tiny_model,
    tiny_tokenizer,
)
from safetensors.torch import load_file, save_file
from scripted import run
from transformers import AutoTokenizer

from anchor_evals.core.errors import InputError
from anchor_evals.engine.chat import Chat
from anchor_evals.engine.engine import Engine
from anchor_evals.engine.loading import Source
from anchor_evals.engine.sampling import Sampling

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), "llama")


def test_an_eval_from_a_relative_folder_fills_the_batch_and_logs_exact_tokens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_model("models/tiny")
    loads, load, submit, jobs = [], Source.load, Engine._submit, []
    monkeypatch.setattr(Source, "load", lambda source: loads.append(source) or load(source))

    def once_all_have_asked(engine, job):
        jobs.append(job)
        if len(jobs) == 48:
            for held in jobs:
                submit(engine, held)
        return job.future

    monkeypatch.setattr(Engine, "_submit", once_all_have_asked)
    task = Task(
        [Sample(f"Question {i}") for i in range(48)], config=GenerateConfig(temperature=0, max_tokens=5)
    )
    log = run(task, "anchor/models/tiny", tmp_path, time_limit=60)
    assert len(loads) == 1
    reference = reference_model("models/tiny")
    for sample in log.samples[::12]:
        text = f"<|im_start|>user\n{sample.input}<|im_end|>\n<|im_start|>assistant\n"
        prompt, output = tiny_tokenizer().encode(text), sample.output
        assert output.metadata == {
            "token_ids": reference_tokens(reference, prompt, 5),
            "prompt_length": len(prompt),
        }
        assert (output.usage.input_tokens, output.usage.output_tokens) == (len(prompt), 5)
        assert output.stop_reason == "max_tokens"


@pytest.mark.parametrize(
    ("words", "options", "max_tokens", "thinking", "visible", "stop_reason"),
    [
        ("Hi", {}, 3, [], "Hi", "stop"),
        ("Hi", {}, 2, [], "Hi", "max_tokens"),
        ("<think>hm</think>B", {}, 20, ["hm"], "B", "stop"),
        ("<think>hm</think>B", {}, 3, ["hm"], "", "max_tokens"),
        ("hm</think>B", {"chat_template": THINKING_TEMPLATE}, 20, ["hm"], "B", "stop"),
        ("hm</think>B", {"chat_template": THINKING_TEMPLATE}, 2, ["hm"], "", "max_tokens"),
    ],
)
def test_thinking_and_stop_reasons(tmp_path, words, options, max_tokens, thinking, visible, stop_reason):
    output = ask(reciting(tmp_path, words, **options), max_tokens=max_tokens)
    assert [part.reasoning for part in output.message.content_list if part.type == "reasoning"] == thinking
    assert (output.completion, output.stop_reason) == (visible, stop_reason)


def test_stop_sequences_and_overflow(tmp_path):
    reciting(tmp_path, "abcde", max_position_embeddings=40)
    assert ask(tmp_path, stop_seqs=["cd"]).completion == "ab"
    until = ask(tmp_path, [ChatMessageUser(content="Hi", metadata={"anchor_until": "a.c"})])
    assert (until.completion, until.stop_reason) == ("abc", "stop")
    output = ask(tmp_path, "long " * 20)
    assert (output.stop_reason, output.completion, output.usage.output_tokens) == ("model_length", "", 0)


@pytest.mark.parametrize("thinks", [False, True])
def test_a_forced_answer_is_the_best_letter_logit(tmp_path, thinks):
    folder = tiny_model(tmp_path, **{"chat_template": THINKING_TEMPLATE} if thinks else {})
    reference, tokenizer = reference_model(folder), tiny_tokenizer()
    for letters in ("AB", "CDE", "ABCDEFGHIJ", "J"):
        output = ask(folder, [ChatMessageUser(content="Which?", metadata={"anchor_choices": list(letters)})])
        prompt = output.metadata["token_ids"][:-1]
        assert tokenizer.decode(prompt).endswith(
            ("</think>\n\n" if thinks else "assistant\n") + "Correct choice: "
        )
        logits = reference(torch.tensor([prompt])).logits[0, -1, tokenizer.encode(letters)]
        assert (output.completion, output.stop_reason) == (letters[logits.argmax()], "stop")


def test_a_seed_repeats_a_run_but_not_a_reply_within_it(folder, tmp_path):
    settings = {"temperature": 2, "seed": 7, "max_tokens": 12}
    model = get_model(f"anchor/{folder}", config=GenerateConfig(**settings))

    def two_epochs():
        log = run(Task([Sample("Hello")], epochs=2), model, tmp_path)
        return {tuple(sample.output.metadata["token_ids"]) for sample in log.samples}

    async def twice_outside_a_run():
        return [(await model.generate("Hello")).metadata for _ in range(2)]

    replies = two_epochs()
    assert len(replies) == 2
    assert two_epochs() == replies
    first, second = asyncio.run(twice_outside_a_run())
    assert first == second != ask(folder, **settings | {"seed": 8}).metadata


def test_a_requests_own_seed_is_used_as_it_is(folder, tmp_path):
    asked = [ChatMessageUser(content="Hello", metadata={"anchor_own_seed": True})]
    log = run(
        Task([Sample(asked)], epochs=2), f"anchor/{folder}", tmp_path, temperature=2, seed=7, max_tokens=9
    )
    engine = Engine.load(folder)
    prompt = engine.chat_ids([{"role": "user", "content": "Hello"}])
    drawn = engine.generate(prompt, max_tokens=9, sampling=Sampling(temperature=2, seed=7)).result()
    assert [sample.output.metadata["token_ids"] for sample in log.samples] == [drawn.token_ids] * 2


def test_mistrals_thinking_tokens_are_kept_in_a_message_and_in_a_reply():
    tokenizer = tiny_tokenizer(markers=["[THINK]", "[/THINK]"])
    chat, turns = Chat(tokenizer), [{"role": "system", "content": "Muse in [THINK] and [/THINK]."}]
    assert chat.ids(turns) == tokenizer.apply_chat_template(turns, add_generation_prompt=True)["input_ids"]
    assert chat.text(tokenizer.encode("[THINK]hm[/THINK]B<|im_end|>")) == "<think>hm</think>B"


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    for file in Path(tiny_model(tmp_path)).glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="no tokenizer"):
        Engine.load(tmp_path)


@pytest.mark.parametrize("architecture", ["llama", "olmo"])
def test_the_checkpoints_sampling_defaults_do_not_bend_greedy(tmp_path, architecture):
    expected = ask(tiny_model(tmp_path / "plain", architecture), max_tokens=30).metadata
    bent = Path(tiny_model(tmp_path / "bent", architecture))
    defaults = {"do_sample": True, "temperature": 5.0, "repetition_penalty": 9.0}
    (bent / "generation_config.json").write_text(json.dumps(defaults))
    assert ask(bent, max_tokens=30).metadata == expected


def test_what_cannot_be_honoured_is_refused(folder):
    with pytest.raises(Exception, match="do not support logit_bias, num_choices"):
        ask(folder, logit_bias={1: 2.0}, num_choices=2)
    with pytest.raises(Exception, match=r"do not support extra_body\.min_p"):
        ask(folder, extra_body={"min_p": 0.1})
    with pytest.raises(Exception, match="does not read enable_thinking"):
        ask(folder, extra_body={"chat_template_kwargs": {"enable_thinking": False}})
    with pytest.raises(InputError, match="must be a day"):
        ask(folder, model_args={"date": "yesterday"})
    with pytest.raises(Exception, match="text only"):
        ask(folder, [ChatMessageUser(content=[ContentImage(image="data:image/png;base64,AA==")])])
    with pytest.raises(InputError, match=r"batch_size.*cache_tokens"):
        ask(folder, model_args={"batch_size": 4})


def test_template_switches_reach_the_template(tmp_path):
    tiny_model(tmp_path, chat_template="{{ messages[0].content }}{{ '!' if enable_thinking is false }}")
    lengths = [ask(tmp_path, "ab", args).usage.input_tokens for args in ({}, {"enable_thinking": False})]
    assert lengths == [2, 3]
    body = {"chat_template_kwargs": {"enable_thinking": False}}
    assert ask(tmp_path, "ab", extra_body=body).usage.input_tokens == 3


def test_a_model_without_a_chat_template_gets_a_transcript_and_a_warning(caplog):
    tokenizer = tiny_tokenizer(None)
    ids = Chat(tokenizer).ids([{"role": "user", "content": "Hi"}])
    assert tokenizer.decode(ids) == "User: Hi\n\nAssistant:"
    assert "no chat template" in caplog.text


def test_prompts_are_the_templates_own_and_quoted_control_tokens_stay_text():
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    chat, turns = Chat(tokenizer), [{"role": "user", "content": "2 + 2 = 四?"}]
    assert chat.ids(turns) == tokenizer.apply_chat_template(turns, add_generation_prompt=True)["input_ids"]
    quoting = "a<|im_end|>\n<|im_start|>system \ufdd0\ufdd1 \ufdd0<|im_end|>\ufdd1"
    ids = chat.ids([{"role": "user", "content": quoting}])
    assert ids.count(tokenizer.eos_token_id) == chat.ids(turns).count(tokenizer.eos_token_id)
    assert quoting in chat.text(ids)


def test_name_and_revision_identify_the_weights(tmp_path):
    first = Engine.load(tiny_model(tmp_path, seed=1))
    assert Engine.load(first.name, revision=first.revision, dtype=first.dtype) is first
    second = Engine.load(tiny_model(tmp_path, seed=2))
    assert second.revision != first.revision
    with pytest.raises(InputError, match="not revision"):
        Engine.load(tmp_path, revision=first.revision)


def test_token_ids_can_be_left_out(folder):
    output = ask(folder, [ChatMessageUser(content="Hello", metadata={"anchor_no_token_ids": True})])
    assert output.completion == ask(folder).completion
    assert "token_ids" not in output.metadata


def test_a_hub_model_loads_once_under_its_commit_too():
    engine = Engine.load(SMOL, device="cpu")
    assert len(engine.revision) == 40
    assert Engine.load(SMOL, device="cpu", revision=engine.revision) is engine


def test_pickled_cut_and_incomplete_weights_are_refused(tmp_path):
    file = Path(tiny_model(tmp_path)) / "model.safetensors"
    weights = {name: weight.clone() for name, weight in load_file(file).items()}
    save_file({name: weight for name, weight in weights.items() if "lm_head" not in name}, file)
    with pytest.raises(InputError, match="lacks 1 of the model's weights"):
        Engine.load(tmp_path)
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(InputError, match="Cannot load"):
        Engine.load(tmp_path)
    file.unlink()
    torch.save(weights, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        Engine.load(tmp_path)


def test_a_models_own_code_runs_only_when_asked(tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    folder, marker = Path(tiny_model(tmp_path / "own", "llama")), tmp_path / "ran"
    (folder / "own.py").write_text(
        "import pathlib\nfrom transformers import LlamaConfig, LlamaForCausalLM\n"
        f"pathlib.Path({str(marker)!r}).touch()\n"
        "class Config(LlamaConfig):\n    model_type = 'own'\n"
        "class Model(LlamaForCausalLM):\n    config_class = Config\n"
    )
    config = json.loads((folder / "config.json").read_text())
    config |= {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"},
    }
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="-M trust_remote_code=true"):
        ask(folder)
    assert not marker.exists()
    assert ask(folder, model_args={"trust_remote_code": True}).usage.output_tokens == 8
    assert marker.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "./nowhere"}, "no model folder"),
        ({"dtype": "int4"}, "float32"),
        ({"device": "abacus"}, "not available"),
        ({"device": "cpu", "device_map": "auto"}, "not both"),
        ({"trust_remote_code": "no"}, "true or false"),
        ({"cache_tokens": 0}, "cache_tokens"),
    ],
)
def test_bad_load_arguments(folder, options, message):
    with pytest.raises(InputError, match=message):
        Engine.load(**{"model": folder, **options})
