"""Reading the residual stream along one reply."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import TYPE_CHECKING, Any, cast

from anchor_evals.store.manifest import Manifest
from anchor_evals.store.positions import Selection, tokens_seen

if TYPE_CHECKING:
    from anchor_evals.engine.engine import Engine
    from anchor_evals.engine.jobs import Site

# A character is at most four byte tokens, and decodes as rubbish until its last.
_LOOK_AHEAD = 4


@dataclass(frozen=True)
class Trace:
    """A reply as tokens, and where each position falls in it. The fields are columns of the store."""

    token_ids: list[int]
    prompt_length: int
    retokenised: bool
    generated_text: str
    reasoning_tokens: int
    token_indices: dict[str, int]
    text_offsets: dict[str, int]


def describe(engine: "Engine", selection: Selection, experiment: str, run: dict[str, Any]) -> Manifest:
    """The manifest of a store that `engine` fills."""
    engine.check_site(cast("Site", selection.site))
    return Manifest(
        model=engine.name,
        revision=engine.revision,
        dtype=engine.dtype,
        site=selection.site,
        width=engine.width,
        layers=selection.layers_of(engine.name, engine.n_layers),
        positions=list(selection.positions),
        experiment=experiment,
        run=run,
    )


def trace_reply(
    engine: "Engine",
    token_ids: Sequence[int],
    prompt_length: int,
    positions: Sequence[str],
    reasoning_length: Callable[[str], int],
    *,
    retokenised: bool = False,
) -> Trace:
    """`reasoning_length` says how many characters of the generated text come before its answer."""
    decode, generated = engine.chat.text, list(token_ids[prompt_length:])
    text = decode(generated)
    reasoning = text[: reasoning_length(text)]
    count = _tokens_within(reasoning, generated, decode) if reasoning.strip() else 0
    # The token that ends the turn is no reasoning.
    while count and (
        generated[count - 1] in engine.end_tokens or not decode(generated[count - 1 : count] * 2)
    ):
        count -= 1
    seen = {position: tokens_seen(position, count) for position in positions}
    offsets = {n: len(commonprefix([decode(generated[:n]), text])) for n in {*seen.values()}}  # noqa: RUF071
    return Trace(
        token_ids=list(token_ids),
        prompt_length=prompt_length,
        retokenised=retokenised,
        generated_text=text,
        reasoning_tokens=count,
        token_indices={position: prompt_length - 1 + n for position, n in seen.items()},
        text_offsets={position: offsets[n] for position, n in seen.items()},
    )


def _tokens_within(opening: str, generated: list[int], decode: Callable[[Sequence[int]], str]) -> int:
    """How many tokens hold nothing beyond `opening`. One that straddles its end is left out."""
    counts = range(len(generated) + 1)
    count = bisect_right(counts, len(opening), key=lambda n: len(decode(generated[:n]))) - 1
    # Where half a character decodes longer than the whole, the search can stop short.
    while whole := [
        n for n in counts[count + 1 :][:_LOOK_AHEAD] if opening.startswith(decode(generated[:n]))
    ]:
        count = whole[-1]
    return count
