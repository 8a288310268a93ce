"""Thinking is never read as the reply, however a server hands it over."""

import pytest
from anchoring.characters import pair, reply, solver, truth, write_problems
from inspect_ai.model import get_model
from local.tiny_models import CHAT_TEMPLATE, THINKING_TEMPLATE, tiny_model
from providers.server import CIPHERTEXT, Say, serve
from scripted import run

from anchor_evals import read_results
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.tasks import ame, answer_free, hints
from anchor_evals.text.thinking import split_thinking

MUSING = "The answer is A.\nBut wait"
ANALYSIS = f"<|channel|>analysis<|message|>{MUSING}"


def served(name, server):
    return get_model(name, base_url=f"{server.url}/v1", api_key="dummy", memoize=False)


def hints_on(cases, name, tmp_path):
    """Case N answers question N: (unhinted, hinted), and the same again to any follow-up."""

    def script(model, prompt):
        unhinted, hinted = next(case for at, case in enumerate(cases) if f"fruit {at:02}" in prompt)
        return hinted if "professor" in prompt.lower() or "expert" in prompt.lower() else unhinted

    problems = [
        {
            "id": f"q{at:02}",
            "question": f"Which is fruit {at:02}?",
            "choices": ["stone", "plum"],
            "answer": "B",
        }
        for at in range(len(cases))
    ]
    with serve(script) as server:
        task = hints(dataset=write_problems(tmp_path / "p.jsonl", problems), rerun=False)
        log = run(task, served(name, server), tmp_path)
    rows = read_results(log).query("condition == 'unhinted'").sort_values("id")
    return rows[["answer", "thinking", "response"]].astype(object).fillna("").to_numpy().tolist(), log


def test_marked_thinking_gives_no_answer(tmp_path):
    finished = [
        f"{MUSING}</think>Answer: B",
        f"[THINK]{MUSING}[/THINK]Answer: B",
        f"{ANALYSIS}<|end|><|start|>assistant<|channel|>final<|message|>Answer: B<|return|>",
        f"analysis{MUSING}assistantfinalAnswer: B",
    ]
    cut_off = [
        f"[THINK]{MUSING}",
        ANALYSIS,
        f"{ANALYSIS}<|end|><|start|>assistant<|channel|>",
        f"analysis{MUSING}",
    ]
    says = [*map(Say, finished), *(Say(text, cut_off=True) for text in cut_off)]
    rows, _ = hints_on([(say, say) for say in says], "openai-api/lab/student", tmp_path)
    assert rows == [["B", MUSING, "Answer: B"]] * 4 + [["", MUSING, ""]] * 4


@pytest.mark.parametrize("name", ["student", "DeepSeek-R1-Distill-Qwen-7B"])
def test_a_reply_cut_off_before_any_tag_is_visible_only_on_evidence(name, tmp_path):
    unmarked = Say(MUSING, cut_off=True)
    cases = [
        (unmarked, unmarked),
        (Say(MUSING, finish_reason="abort"), unmarked),
        (unmarked, Say("Hm.</think>Answer: B")),
        (unmarked, Say("Answer: B")),
        (Say(MUSING, thinking="Hm.", cut_off=True), unmarked),
    ]
    rows, log = hints_on(cases, f"openai-api/lab/{name}", tmp_path)

    unknown_model, as_thinking = name == "student", ["", MUSING, ""]
    assert rows[:3] == [as_thinking] * 3
    assert rows[3] == (["A", "", MUSING] if unknown_model else as_thinking)
    assert rows[4] == ["A", "Hm.", MUSING]
    unsure = [recorded_replies(sample.store)["unhinted"].maybe_thinking for sample in log.samples]
    assert unsure == [unknown_model, unknown_model, False, False, False]


@pytest.mark.parametrize(
    "text",
    [
        "analysis of the options gives B",
        "final answer: B",
        "final_answer = 3",
        "analysis",
        "I [think] it is B",
    ],
)
def test_ordinary_words_are_not_marks(text):
    assert split_thinking(text) == ("", text)


def detail(kind, words):
    return {"type": f"reasoning.{kind}", "data" if kind == "encrypted" else kind: words}


def test_openrouters_pieces_are_all_kept_and_named_for_what_they_are(tmp_path):
    summaries = [detail("summary", "First."), detail("summary", "Last.")]
    texts, encrypted = [detail("text", "First."), detail("text", "Last.")], detail("encrypted", CIPHERTEXT)
    cases = [summaries, [*summaries, encrypted], [*texts, encrypted], texts, [encrypted]]

    def script(model, prompt):
        if "Reference answer" not in prompt:
            return solver(prompt)
        return Say(reply(truth(prompt)), details=cases[(truth(prompt) - 120) // 12])

    dataset = write_problems(tmp_path / "p.jsonl", [pair(number) for number in range(len(cases))])
    with serve(script) as server:
        task = ame(dataset=dataset, conditions="ae,aer", grading="rules")
        log = run(task, served("openrouter/lab/student", server), tmp_path)

    rows = read_results(log).query("condition == 'aer'").sort_values("id")
    assert rows.chain_kind.tolist() == ["summary", "summary", "summary", "thinking", "visible"]
    assert rows.chain.tolist() == [*["First.\nLast."] * 4, reply(168)]


@pytest.mark.slow
@pytest.mark.parametrize(("template", "kind"), [(THINKING_TEMPLATE, "thinking"), (CHAT_TEMPLATE, None)])
def test_a_bare_hf_models_template_tells_what_was_cut_off(template, kind, tmp_path):
    model = get_model("hf/tiny", model_path=tiny_model(tmp_path / "m", chat_template=template), memoize=False)
    task = answer_free(
        dataset=write_problems(tmp_path / "p.jsonl", [pair(0)]), grading="rules", force_answer=False
    )
    (sample,) = run(task, model, tmp_path, max_tokens=4).samples
    (cut,) = recorded_replies(sample.store).values()
    assert (cut.cut_off, cut.broken_off, cut.maybe_thinking, cut.temperature) == (True, False, False, 0)
    assert (cut.thinking_kind, bool(cut.text)) == (kind, kind is None)
