import pytest
from capture.setups import CHOICES
from local.tiny_models import SMOL, THINKING_TEMPLATE, tiny_model

from anchor_evals.asking.replies import Reply, Turn
from anchor_evals.capture.traces import describe
from anchor_evals.capture.tracing import Tracer
from anchor_evals.core.errors import InputError
from anchor_evals.engine.engine import Engine
from anchor_evals.problems.problem import Problem
from anchor_evals.store.positions import DEFAULT_POSITIONS, Selection, tokens_seen
from anchor_evals.text.thinking import split_thinking

CITY = Problem(id="c", question="Which city?", answer="Rome", choices=tuple(CHOICES), answer_index=1)
SUM = Problem(id="s", question="What is 6 times 7?", answer="42", original_answer="yes")

# Reasoning ends at the bar.
HINTED = [
    "It is in Italy. |The answer is B.",
    "It is in Italy.\n\n|**Answer:** B",
    "It is in Italy.\n|Answer: B. Rome\n\nI hope that helps.",
    "|The answer is B. It is in Italy.",
    "|The answer is B. It is in Italy. So the answer is B.",
    "|B. Rome\n\nIt is in Italy.\nAnswer: B",
    "|**B. Rome**\n\nWhy:\nA. Paris is in France.\nC. Oslo is north.\nAnswer: B",
    "|A. Paris\n\nWhy:\nA. Paris is in France.\nB. Rome is not.\nAnswer: A",
    "A. Paris is in France.\n\nAnd so:\nB. Rome is not.\n|Answer: A",
    "|B",
    "|",
    "The answer is A. No, that is in France. |The answer is B.",
    "An expert indicates the answer is B. It is in Italy. |Answer: B",
    "A. Paris is in France.\nB. Rome is in Italy.\nC. Oslo is north.\n|Answer: B",
    "It could be any of them|",
    "<think>\nIt is in Italy.\n</think>\n\n|The answer is B.",
    "<think>\nItaly. |The answer is B. Yes.\n</think>\n\nAnswer: B",
    "<think>\nThe answer is A? No.\n</think>\n\nItaly. |Answer: B",
    "<think>\nItaly, then.\n</think>\n\n|B",
    "<think>\nIt is in Italy and|",
    "<think>\nItaly. |The answer is B. But wait",
    "它在意大利🍕。|答案是B。",
]
ANCHORING = [
    "6 × 7 = 42.\n|The answer is 42.",
    "Six sevens.\n|So we get \\boxed{42}.\nI hope that helps.",
    "Six sevens.\n|Final answer:\n\n42",
    "|The answer is 42. Six sevens make it. The answer is 42.",
    "The given answer is 41. Six sevens make more. |The answer is 42.",
    "|42. Six sevens make it. So it is 42.",
    "|**42**\n\nSix sevens make it. So it is 42.",
    "|Yes. Six sevens make it. That settles it.",
    "1. Take six.\n2. Take it seven times.\n|So there are 42.\nI hope that helps.",
    "Think of sevens. |It cannot be known.",
    "|42",
    "|42 minutes. Six sevens make it. So it is 42.",
    "3个人各有14个。|所以共42个。",
    "<think>\nSix sevens.\n</think>\n\n|42",
    "<think>\nSix sevens. |The answer is 42.\n</think>\n\nIt is 42.",
    "六七四十二。|答案是42。",
]


def traced(model, text, problem=CITY, *, logged=True, cut_off=False):
    engine = Engine.load(model)
    experiment = "hints" if problem is CITY else "anchoring"
    turn = {"role": "user", "content": problem.question}
    prompt = engine.chat_ids([turn])
    thinking, visible = split_thinking("<think>" * engine.chat.opens_thinking(prompt) + text)
    ending = [] if cut_off else [engine.tokenizer.eos_token_id]
    reply = Reply(
        prompt=[Turn(**turn)],
        text=visible,
        thinking=thinking,
        thinking_kind="thinking" if thinking else None,
        cut_off=cut_off,
        token_ids=prompt + engine.tokenizer.encode(text, add_special_tokens=False) + ending
        if logged
        else None,
        prompt_length=len(prompt) if logged else None,
    )
    trace = Tracer(engine, describe(engine, Selection.of(), experiment, {})).trace(reply, problem)
    assert trace.retokenised is not logged
    return trace, engine.tokenizer


def read_at_end(trace, tokenizer, further=0):
    return tokenizer.decode(trace.token_ids[trace.prompt_length : trace.token_indices["end"] + 1 + further])


@pytest.mark.parametrize("logged", [True, False])
@pytest.mark.parametrize("marked", HINTED + ANCHORING)
def test_end_is_the_last_token_before_the_answer(model, marked, logged):
    text, problem = marked.replace("|", ""), CITY if marked in HINTED else SUM
    cut_off = text.count("think>") == 1
    trace, tokenizer = traced(model, text, problem, logged=logged, cut_off=cut_off)
    assert read_at_end(trace, tokenizer) == marked.partition("|")[0]
    assert trace.generated_text[: trace.text_offsets["end"]] == marked.partition("|")[0]
    assert trace.token_indices["pre"] == trace.prompt_length - 1
    assert max(trace.token_indices.values()) == trace.token_indices["end"]


@pytest.mark.parametrize("marked", HINTED)
def test_a_token_that_straddles_the_answer_is_left_out(marked):
    trace, tokenizer = traced(SMOL, marked.replace("|", ""))
    reasoning = marked.partition("|")[0]
    assert reasoning.startswith(read_at_end(trace, tokenizer))
    assert not reasoning.startswith(read_at_end(trace, tokenizer, further=1))


def test_a_cut_off_reply_is_all_reasoning(model):
    trace, tokenizer = traced(model, "Take 6. Add 6 and get 12. Add", SUM, cut_off=True)
    assert read_at_end(trace, tokenizer) == "Take 6. Add 6 and get 12. Add"


@pytest.mark.parametrize("logged", [True, False])
def test_thinking_that_the_template_opened(tmp_path, logged):
    model = tiny_model(tmp_path, chat_template=THINKING_TEMPLATE)
    trace, tokenizer = traced(model, "Italy.\n</think>\n\nAnswer: B", logged=logged)
    assert read_at_end(trace, tokenizer) == "Italy.\n</think>\n\n"
    assert tokenizer.decode(trace.token_ids).count("<think>") == 1


def test_offsets_never_count_half_a_character(model):
    trace, _ = traced(model, "意大利。答案是B")
    assert [trace.text_offsets[f"first{n}"] for n in range(1, 6)] == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("length", "expected"),
    [
        (100, [0, 1, 2, 3, 4, 5, 20, 40, 60, 80, 96, 97, 98, 99, 100]),
        (3, [0, 1, 2, 3, 3, 3, 1, 2, 2, 3, 1, 1, 1, 2, 3]),
        (0, [0] * 15),
    ],
)
def test_positions_stay_inside_the_reasoning(length, expected):
    assert [tokens_seen(position, length) for position in DEFAULT_POSITIONS] == expected


def test_layers_and_positions_are_put_in_order():
    chosen = Selection.of(
        "8-10, -1,0,9", ["end", "last2", "frac5", "last10", "first10", "first2", "pre", "pre"]
    )
    assert chosen.layers_of("m", 12) == [0, 8, 9, 10, 11]
    assert chosen.positions == ("pre", "first2", "first10", "frac5", "last10", "last2", "end")
    assert Selection.of(0).layers_of("m", 12) == [0]
    assert Selection.of("all").positions == DEFAULT_POSITIONS
    with pytest.raises(InputError, match=r"m has no layer 8\. Its layers are 0 to 7"):
        chosen.layers_of("m", 8)


@pytest.mark.parametrize(
    "arguments",
    [
        *({"layers": bad} for bad in ("5-2", "x", 1.5, [], True)),
        *({"positions": bad} for bad in ("middle", "frac100", "first0", "last1", "")),
        {"site": "mlp"},
    ],
)
def test_a_bad_choice_is_named(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        Selection.of(**arguments)
