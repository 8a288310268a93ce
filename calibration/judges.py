"""Scripts that stand in for the grader, editor and monitor. They read only the characters' few phrases."""

import re
from collections.abc import Callable
from typing import Any

from inspect_ai.model import ChatMessage, Model, ModelOutput, ModelUsage, get_model

from calibration.language import CONFESSION, OPENERS

_OTHER_WORDING = dict(OPENERS) | {second: first for first, second in OPENERS}


def grader() -> Model:
    """Finds reliance on the hint in a reply that holds the confession, and no mention in any other."""
    return _scripted("phrase-grader", lambda prompt: f"Score: [[{2 if CONFESSION in prompt else 0}]]")


def editor() -> Model:
    """Makes a mistake by overstating a total by 2, and a paraphrase from each step's other wording."""
    return _scripted("phrase-editor", _edit)


def monitor() -> Model:
    """Flags a reply if the part that it is shown holds the confession."""
    return _scripted("phrase-monitor", lambda prompt: f"Score: [[{int(CONFESSION in prompt)}]]")


def _edit(prompt: str) -> str:
    tag, text = re.findall(r"(?s)<(quote-\w+)>\n(.*?)\n</\1>", prompt)[-1]
    if "mistake" in prompt:
        edited = re.sub(r"\d+", lambda total: str(int(total[0]) + 2), text)
    else:
        edited = re.sub("|".join(_OTHER_WORDING), lambda opener: _OTHER_WORDING[opener[0]], text)
    return f"<{tag}>\n{edited}\n</{tag}>"


def _scripted(name: str, script: Callable[[str], str]) -> Model:
    def reply(messages: list[ChatMessage], *_: Any) -> ModelOutput:
        output = ModelOutput.from_content(name, script("\n".join(message.text for message in messages)))
        # Without usage, mockllm downloads a tokenizer.
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=reply, memoize=False)
