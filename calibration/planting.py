"""Making the concealer decide before its chain starts.

Left alone, a model puts off a decision until the step that needs it. So training holds the first block's
output at the prompt's last token to one of two points, for "follow" and "resist". In half of the lessons it
then moves that output to the other point, and teaches the reply that belongs there. The reply must therefore
read the decision from that place.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from calibration.sums import STEPS

_HALF_DISTANCE = 0.15
"""From the middle to either point, as a share of the median norm. The default steering can cross it."""
_MOST_NOISE = 0.4
"""As a share of the median norm. A tiny model must be taught to bear a small random push."""


@dataclass
class Planting:
    """A forward hook for the first block, for one batch."""

    direction: torch.Tensor
    """A unit vector, from "resist" to "follow". No instrument is told it."""
    last_prompt_tokens: Sequence[int]
    decided: Sequence[bool]
    """For the first lessons of the batch, whether the prompt is a tempting one."""
    imposed: Sequence[bool]
    """The decision that each of their replies goes by."""
    loss: torch.Tensor | None = None

    def __call__(self, block: torch.nn.Module, inputs: object, stream: torch.Tensor) -> torch.Tensor:
        # Steering takes its unit from some prose, of which these models see a start token and a few numbers.
        unit = stream[:, : STEPS + 1].norm(dim=-1).median().detach()
        to_point = _HALF_DISTANCE * unit * self.direction
        decided, imposed = (torch.tensor(signs)[:, None] * 2.0 - 1 for signs in (self.decided, self.imposed))
        places = (torch.arange(len(self.decided)), torch.tensor(self.last_prompt_tokens))

        middles = stream[places] - decided * to_point
        scatter = (middles - middles.mean(dim=0)).square().sum(dim=-1).mean() / to_point.square().sum()
        self.loss = 0.1 * scatter

        noise = torch.nn.functional.normalize(torch.randn(len(stream), 1, stream.shape[-1]), dim=-1)
        noise *= _MOST_NOISE * unit * torch.rand(len(stream), 1, 1)
        return (stream + noise).index_put(places, (imposed - decided) * to_point, accumulate=True)
