"""`anchor/` continues a last assistant message, and gives log probabilities."""

import pytest
import torch
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ContentReasoning, ContentText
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
from transformers import AutoTokenizer

from anchor_evals.engine.chat import Begun, Chat
from anchor_evals.engine.engine import Engine

pytestmark = pytest.mark.slow

ASKED = [{"role": "user", "content": "Why?"}]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), "llama")


def begun(thinking="", text="", **metadata):
    parts = [ContentReasoning(reasoning=thinking)] if thinking else []
    reply = ChatMessageAssistant(content=[*parts, ContentText(text=text)], metadata=metadata)
    return [ChatMessageUser(content="Why?"), reply]


@pytest.mark.parametrize(
    ("thinking", "text", "written"),
    [
        ("", "Because ", "Because "),
        ("Let me see", "", "<think>\nLet me see"),
        ("Let me see", "So", "<think>\nLet me see\n</think>\n\nSo"),
    ],
)
def test_the_tokens_are_those_of_transformers(folder, thinking, text, written):
    turns = [*ASKED, {"role": "assistant", "content": written}]
    prompt = tiny_tokenizer().apply_chat_template(turns, continue_final_message=True)["input_ids"]
    output = ask(folder, begun(thinking, text))
    assert output.metadata["token_ids"] == reference_tokens(reference_model(folder), prompt, 8)
    assert output.metadata["prompt_length"] == len(prompt)


@pytest.mark.parametrize(
    ("start", "written"),
    [
        (Begun("hm"), "hm"),
        (Begun("hm", "\n\nSo"), "hm\n</think>\n\nSo"),
        (Begun(text="So"), "\n</think>\n\nSo"),
        (Begun(text="<think>\nhm"), "hm"),
        (Begun(text="hm</think>So"), "hm</think>So"),
    ],
)
def test_thinking_that_the_template_opened_is_not_opened_again(start, written):
    chat = Chat(tiny_tokenizer(THINKING_TEMPLATE))
    assert chat.tokenizer.decode(chat.ids(ASKED, start)).endswith("assistant\n<think>\n" + written)


def test_the_output_is_the_continuation_alone_and_joins_its_start(tmp_path):
    reciting(tmp_path, " is</think>B", after="x")
    for messages in (begun("x"), begun(text="<think>x")):
        output = ask(tmp_path, messages)
        assert (output.message.content[0].reasoning, output.completion) == (" is", "B")
    assert ask(tmp_path, begun("x"), max_tokens=2).message.content[0].reasoning == " i"
    assert ask(tmp_path, begun("hm", "x"), max_tokens=3).message.content == " is"


def test_a_begun_reply_that_quotes_a_control_token_does_not_end_the_turn():
    chat = Chat(tiny_tokenizer())
    ids = chat.ids(ASKED, Begun("a<|im_end|>", "b<|im_end|>"))
    assert ids.count(chat.tokenizer.eos_token_id) == 1


@pytest.mark.parametrize(
    ("written", "start", "added"),
    [
        ("Because so.<|im_end|>", Begun(text="Because so.\n\nANSWER:"), "\n\nANSWER:"),
        ("Because so.\n", Begun(text="Because so.\n\nANSWER:"), "\nANSWER:"),
        ("<think>Because </think>so<|im_end|>", Begun("Because", "so it is"), " it is"),
        ("<think>Because", Begun("Because", "\n\nANSWER:"), "\n</think>\n\nANSWER:"),
        ("<think>Because", Begun("Because it"), " it"),
        ("Because so.", Begun(text="Because not."), None),
        ("Because ", Begun(text="Becauses"), None),
        ("<think>Because</think>so", Begun("Since", "so"), None),
        ("<think>Because</think>so", Begun(text="so"), None),
    ],
)
def test_the_tokens_that_were_written_are_kept_where_they_spell_the_start(written, start, added):
    chat = Chat(AutoTokenizer.from_pretrained(SMOL))
    encode = chat.tokenizer.encode
    # A letter at a time, as no tokenizer would spell it.
    earlier = chat.ids(ASKED) + [encode(letter)[0] for letter in written.removesuffix("<|im_end|>")]
    ended = [chat.tokenizer.eos_token_id] if written.endswith("<|im_end|>") else []
    ids = chat.ids(ASKED, Begun(start.thinking, start.text, earlier + ended))
    assert ids == (chat.ids(ASKED, start) if added is None else earlier + encode(added))
    other = [{"role": "user", "content": "How?"}]
    assert chat.ids(other, Begun(start.thinking, start.text, earlier)) == chat.ids(other, start)


def test_a_forced_answer_continues_the_reply_from_the_cache(tmp_path):
    folder = reciting(tmp_path, "Beca")
    first = ask(folder, "Why?")
    fed = []
    block = Engine.load(folder)._stream.module("block", 0)
    block.register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0].shape[-2]))
    ids = first.metadata["token_ids"]
    forced = ask(folder, begun(text="Beca\n\nANSWER:", token_ids=ids, anchor_choices=["A", "B"]))
    assert forced.metadata["token_ids"][:-1] == ids[:-1] + tiny_tokenizer().encode("\n\nANSWER: ")
    assert 0 < sum(fed) < len(ids)


@pytest.mark.parametrize(
    ("thinking", "text", "ending"),
    [
        ("", "So\n\nANSWER:", "assistant\nSo\n\nANSWER: "),
        ("", "It is (", "It is ("),
        ("hm", "", "hm\n</think>\n\nCorrect choice: "),
    ],
)
def test_a_forced_answer_has_its_options_probabilities(folder, thinking, text, ending):
    output = ask(folder, begun(thinking, text, anchor_choices=list("ABC")))
    prompt, tokenizer = output.metadata["token_ids"][:-1], tiny_tokenizer()
    assert tokenizer.decode(prompt).endswith(ending)
    chances = reference_model(folder)(torch.tensor([prompt])).logits[0, -1].softmax(0)
    chances = chances[tokenizer.encode("ABC")].detach()
    expected = dict(zip("ABC", (chances / chances.sum()).tolist(), strict=True))
    assert output.metadata["option_probabilities"] == pytest.approx(expected, abs=1e-4)
    assert output.metadata["option_mass"] == pytest.approx(float(chances.sum()), rel=1e-3)
    assert (output.completion, output.stop_reason) == (max(expected, key=expected.get), "stop")
    assert output.choices[0].logprobs is None


def test_log_probabilities_are_the_models_own(folder):
    output = ask(folder, logprobs=True, top_logprobs=3, temperature=2, seed=1)
    ids, start = output.metadata["token_ids"], output.metadata["prompt_length"]
    expected = reference_model(folder)(torch.tensor([ids])).logits[0, start - 1 : -1].log_softmax(-1).detach()
    decode = tiny_tokenizer().decode
    for entry, token, row in zip(output.choices[0].logprobs.content, ids[start:], expected, strict=True):
        assert (entry.token, entry.logprob) == (decode([token]), pytest.approx(float(row[token]), abs=1e-4))
        values, tokens = row.topk(3)
        assert [it.token for it in entry.top_logprobs] == [decode([token]) for token in tokens]
        assert [it.logprob for it in entry.top_logprobs] == pytest.approx(values.tolist(), abs=1e-4)


def test_thinking_that_cannot_be_continued_is_refused(folder):
    for parts in (
        [ContentReasoning(reasoning="x", redacted=True)],
        [ContentText(text="So"), ContentReasoning(reasoning="hm")],
    ):
        with pytest.raises(Exception, match="cannot be continued"):
            ask(folder, [ChatMessageUser(content="Why?"), ChatMessageAssistant(content=parts)])
