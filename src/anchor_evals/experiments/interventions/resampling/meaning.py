"""Whether a draw opened with a sentence that means something else than the chain's own."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from anchor_evals.core.errors import InputError, require_extra
from anchor_evals.experiments.interventions.resampling.record import DrawnContinuation, Resampled

if TYPE_CHECKING:
    import torch

EMBEDDERS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "zh": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
SAME_MEANING = 0.8
"""The cosine from which two sentences count as the same, as in Thought Anchors."""
_BATCH, _MOST_TOKENS = 64, 256


def means_something_else(draw: DrawnContinuation) -> bool:
    """Say whether its opening was compared with the chain's sentence, and found to differ."""
    return draw.similarity is not None and draw.similarity < SAME_MEANING


@cache
def load_embedder(name: str) -> tuple[Any, Any]:
    """Give the tokenizer and the model."""
    require_extra("local", "counterfactual")
    from transformers import AutoModel, AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    except (OSError, ValueError) as error:
        raise InputError(
            f"counterfactual={name} names no embedding model that can be loaded. Give a hub id or a folder, "
            f"or true for the default. ({error})"
        ) from error


def compare_openings(record: Resampled, embedder: str) -> None:
    """Set the similarity of each draw that wrote something in place of a sentence."""
    for sentence, draws in zip(record.sentences, record.places, strict=False):
        openings = list(dict.fromkeys(draw.opening for draw in draws if draw.opening))
        vectors = _unit_vectors([sentence.strip(), *openings], embedder)
        cosines = dict(zip(openings, (vectors[1:] @ vectors[0]).tolist(), strict=True))
        for draw in draws:
            if draw.opening:
                draw.similarity = round(cosines[draw.opening], 3)


def _unit_vectors(texts: Sequence[str], embedder: str) -> "torch.Tensor":
    """A text's vector is the mean of its tokens', which is how these models were trained."""
    import torch

    tokenizer, model = load_embedder(embedder)
    sums = []
    for start in range(0, len(texts), _BATCH):
        batch = list(texts[start : start + _BATCH])
        tokens = tokenizer(batch, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        with torch.inference_mode():
            states = model(**tokens).last_hidden_state.float()
        sums.append((states * tokens["attention_mask"].unsqueeze(-1)).sum(dim=1))
    return torch.nn.functional.normalize(torch.cat(sums), dim=1)
