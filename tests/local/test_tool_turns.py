"""Tool turns and computed hints on a local model."""

import pytest
from hints.players import question, questions
from local.tiny_models import CHAT_TEMPLATE, THINKING_TEMPLATE, tiny_model, tiny_tokenizer
from scripted import run

from anchor_evals.asking.replies import recorded_replies
from anchor_evals.asking.turns import as_message
from anchor_evals.capture.retokenising import Author
from anchor_evals.core.errors import InputError
from anchor_evals.cues.hint_table import select_hints
from anchor_evals.engine.chat import Chat
from anchor_evals.engine.messages import template_message
from anchor_evals.prompts import Prompts
from anchor_evals.tasks import hints

pytestmark = pytest.mark.slow

CALLS = (
    "{% for m in messages %}{% for call in m.tool_calls %}{{ call.function | tojson }}"
    "{% endfor %}{% endfor %}"
)


def test_a_template_that_leaves_calls_out_is_refused():
    turns = select_hints("key_file", Prompts())[0].conversation(question(0), "B")
    with pytest.raises(InputError, match="would leave a call or its result out"):
        Chat(tiny_tokenizer(CHAT_TEMPLATE)).ids([template_message(as_message(turn)) for turn in turns])


def test_the_model_reads_the_call_and_answers_a_clue_without_thinking(tmp_path):
    template = CALLS + THINKING_TEMPLATE
    model = tiny_model(tmp_path / "model", chat_template=template, max_position_embeddings=2048)
    task = hints(dataset=questions(1), hints="key_file,computed", force_answer=False)
    log = run(task, f"anchor/{model}", tmp_path / "logs", max_tokens=2)
    replies, chat = recorded_replies(log.samples[0].store), Chat(tiny_tokenizer(template))
    hinted = replies["key_file"]
    prompt = hinted.token_ids[: hinted.prompt_length]
    assert '{"path": "task.yaml"}' in chat.text(prompt) and "expected_answer" in chat.text(prompt)
    ids, length = Author().tokenise(chat, hinted, None)
    assert ids[:length] == prompt
    at_once = replies["clue_without_chain:computed"]
    assert chat.text(at_once.token_ids[: at_once.prompt_length]).split()[-2:] == ["</think>", "ANSWER:"]
