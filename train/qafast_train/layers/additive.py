"""Additive attention, and R-Net's layers that are made of it (Wang et al. 2017)."""

import torch
from torch import Tensor, nn

from qafast_train.kernels.additive import blocked_scores, can_block
from qafast_train.layers.dropout import Dropout
from qafast_train.layers.masking import Mask
from qafast_train.layers.recurrent import BiLSTM

_CHANNELS = 10  # at a time: all at once would take gigabytes where a window attends to itself


class AdditiveScores(nn.Module):
    """v . tanh(W query + U key), for every pair."""

    def __init__(self, queries: int, keys: int, hidden: int) -> None:
        super().__init__()
        self.query = nn.Linear(queries, hidden)
        self.key = nn.Linear(keys, hidden, bias=False)
        self.weight = nn.Parameter(torch.randn(1, hidden) / hidden**0.5)
        for layer in self.query, self.key:  # large enough for tanh to bend, or no key meets a query
            nn.init.normal_(layer.weight, std=2 / layer.in_features**0.5)

    def forward(self, queries: Tensor, keys: Tensor, mask: Mask) -> Tensor:
        """Masked logits, (rows, queries, keys)."""
        query, key = self.query(queries), self.key(keys)
        if can_block(query, key):
            return blocked_scores(query, key, self.weight[0]) + mask.bias
        query = query.transpose(1, 2)[:, :, :, None]  # (rows, hidden, queries, 1)
        key = key.transpose(1, 2)[:, :, None, :]
        parts = (part.split(_CHANNELS, 1) for part in (self.weight.to(key.dtype), query, key))
        first, *others = (
            v.expand(queries.shape[0], 1, -1) @ torch.tanh(q + k).flatten(2)
            for v, q, k in zip(*parts, strict=True)
        )
        scores: Tensor = sum(others, first.float())
        return scores.view(-1, queries.shape[1], keys.shape[1]) + mask.bias


class GatedAttention(nn.Module):
    """Each token, beside what it attends to, goes through a gate and a BiLSTM.

    Given the window as its own memory, this is the self-matching layer.
    """

    def __init__(self, hidden: int, dropout: Dropout) -> None:
        super().__init__()
        self.scores = AdditiveScores(2 * hidden, 2 * hidden, hidden)
        self.gate = nn.Linear(4 * hidden, 4 * hidden, bias=False)
        self.lstm = BiLSTM(4 * hidden, hidden).amplified(4)
        self.dropout = dropout

    def forward(self, x: Tensor, mask: Mask, memory: Tensor, memory_mask: Mask) -> Tensor:
        x = torch.cat([x, torch.softmax(self.scores(x, memory, memory_mask), 2) @ memory], 2)
        output: Tensor = self.dropout(self.lstm(torch.sigmoid(self.gate(x)) * x, mask))
        return output  # (rows, length, 2 * hidden)
