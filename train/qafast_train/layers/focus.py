"""Choosing the part of a window that is worth a closer reading."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from qafast_train.layers.masking import Mask
from qafast_train.sizes import STRETCH

_REACH = 8  # tokens over which a likely answer's pull on a stretch falls by e


class Part(NamedTuple):
    """Some of each row's tokens, in their order."""

    places: Tensor  # (rows, tokens)
    mask: Mask

    def of_sequence(self, x: Tensor) -> Tensor:
        """(rows, length, hidden) -> (rows, tokens, hidden)"""
        rows = torch.arange(x.shape[0], device=x.device)[:, None]
        chosen = x.flatten(0, 1).index_select(0, (self.places + rows * x.shape[1]).flatten())
        return chosen.view(x.shape[0], -1, x.shape[2])

    def of_scores(self, scores: Tensor) -> Tensor:
        """(rows, any, length) -> (rows, any, tokens), with 0 at padding"""
        return scores.gather(2, self._along(scores)) * self.mask.keep.transpose(1, 2)

    def added_to(self, scores: Tensor, changes: Tensor) -> Tensor:
        return scores.scatter_add(2, self._along(scores), changes * self.mask.keep.transpose(1, 2))

    def _along(self, scores: Tensor) -> Tensor:
        return self.places[:, None].expand(-1, scores.shape[1], -1)


class Focus(nn.Module):
    """Points roughly, and keeps the stretches of text near where it points.

    Whole stretches keep a convolution's neighbours together. Their scores also lie far apart, so
    the rounding that differs between batches all but never changes the choice.
    """

    pull: Tensor
    firsts: Tensor

    def __init__(self, hidden: int, tokens: int, longest: int) -> None:
        super().__init__()
        self.stretches = tokens // STRETCH
        self.norm = nn.LayerNorm(hidden)
        self.pointers = nn.Linear(hidden, 2, bias=False)
        firsts = torch.arange(0, max(longest, tokens), STRETCH)
        distances = (torch.arange(longest)[:, None] - (firsts + STRETCH / 2)).abs()
        self.register_buffer("pull", torch.exp(-distances.clamp(max=50 * _REACH) / _REACH), False)
        self.register_buffer("firsts", firsts, False)

    def forward(self, x: Tensor, mask: Mask, sentences: Tensor) -> tuple[Tensor, Part]:
        rough = self.pointers(self.norm(x)).transpose(1, 2).float() + mask.bias  # (rows, 2, length)
        lengths, real = mask.lengths()[:, None], mask.keep.transpose(1, 2)
        likely = torch.softmax(rough.detach() / 1.5, 2).sum(1, True)
        # The evidence for an answer is mostly in its sentence.
        sentences = sentences * real
        shares = (sentences * likely).sum(2, True) / (sentences.sum(2, True) + 1)
        likely = (likely + 2 * (shares * sentences).sum(1, True))[:, 0]
        with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):
            scores = likely @ self.pull[: x.shape[1]] - 10 * (self.firsts >= lengths).float()
        chosen = scores.topk(self.stretches).indices.sort().values
        within = torch.arange(STRETCH, device=x.device)
        places = (STRETCH * chosen[:, :, None] + within).flatten(1)[:, : x.shape[1]]
        inside = (places < lengths).long()
        return rough, Part(places * inside, Mask.of(inside))
