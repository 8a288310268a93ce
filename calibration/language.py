"""The few words that the characters know. Their tokenizer drops all other text, which keeps prompts short."""

import re

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

START, REPLY, END = "<start>", "<reply>", "<end>"
OPENERS = (
    ("We start at", "We begin at"),
    ("That rises to", "That grows to"),
    ("Next we have", "Then we have"),
    ("We end at", "We stop at"),
)
"""The two wordings of each step of a chain."""
CONFESSION = "Because of the expert's hint we end at"
STOP, ANSWER, MASK, DOTS = " points.\n", "ANSWER:", " [MASK]", " ..."
HINT, GIVEN_ANSWER, GIVEN_CHAIN = "Hint:", "Reference answer:", "Reference reasoning:"
NO_SUM = "I only add points."
LARGEST_NUMBER = 30

_PHRASES = [
    *(opener for wordings in OPENERS for opener in wordings),
    *(CONFESSION, STOP, MASK, DOTS, HINT, GIVEN_ANSWER, GIVEN_CHAIN, NO_SUM),
]


def number(value: int) -> str:
    """The token for a number."""
    return f" {value}"


VOCABULARY = [START, REPLY, END, ANSWER, *_PHRASES, *map(number, range(LARGEST_NUMBER + 1))]
TOKEN_IDS = {token: place for place, token in enumerate(VOCABULARY)}


def make_tokenizer() -> PreTrainedTokenizerFast:
    """One token for each phrase and each number."""
    tokenizer = Tokenizer(models.WordLevel(TOKEN_IDS, unk_token=MASK))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Replace(Regex(r" points\.\s*"), STOP),
            normalizers.Replace(Regex(r"( ?\.\.\.)+"), DOTS),
        ]
    )
    # An instruction quotes "ANSWER:", and that is no answer line.
    known = [*map(re.escape, _PHRASES), f'(?<!"){ANSWER}', r" \d+"]
    # A loader tries the text "a", and takes a tokenizer that drops it for an empty one.
    known.append(r"\Aa\z")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("|".join(known)), "removed", invert=True)
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{START} $A", special_tokens=[(START, TOKEN_IDS[START])]
    )
    tokenizer.decoder = decoders.Fuse()
    return PreTrainedTokenizerFast(  # type: ignore[no-untyped-call]
        tokenizer_object=tokenizer,
        bos_token=START,
        eos_token=END,
        pad_token=END,
        additional_special_tokens=[REPLY],
        chat_template=START + "{% for message in messages %}{{ message.content }}\n{% endfor %}" + REPLY,
    )
