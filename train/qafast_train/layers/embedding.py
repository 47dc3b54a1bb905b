"""The input embedding, computed once for each distinct word."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast_train.layers.dropout import Dropout


class Highway(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.gate = nn.Linear(hidden, hidden)
        self.transform = nn.Linear(hidden, hidden)

    def forward(self, x: Tensor) -> Tensor:
        return x + torch.sigmoid(self.gate(x)) * (F.relu(self.transform(x)) - x)


class CharacterCNN(nn.Module):
    """A width-3 convolution over a word's bytes, written as a matrix product, and max-pooled."""

    def __init__(self, size: int, filters: int) -> None:
        super().__init__()
        self.table = nn.Embedding(256, size)
        self.filters = nn.Linear(3 * size, filters)

    def forward(self, spellings: Tensor) -> Tensor:
        trigrams = torch.stack([spellings[:, :-2], spellings[:, 1:-1], spellings[:, 2:]], dim=2)
        return F.relu(self.filters(self.table(trigrams).flatten(2)).amax(1))


class WordEmbedding(nn.Module):
    def __init__(
        self, dimensions: int, hidden: int, common_words: int, filters: int, dropout: float
    ) -> None:
        super().__init__()
        self.scale = dimensions**0.5
        self.dropout = Dropout(dropout)
        self.project = nn.Linear(dimensions, hidden)
        self.characters = CharacterCNN(16, filters)
        self.project_characters = nn.Linear(filters, hidden, bias=False)
        # Row 0 is for unknown words, and the last for all that are known but not common.
        self.common = nn.Embedding(common_words + 2, hidden)
        nn.init.normal_(self.common.weight, std=0.05)
        self.highways = nn.Sequential(Highway(hidden), Highway(hidden))

    def forward(self, unit_vectors: Tensor, ranks: Tensor, spellings: Tensor) -> Tensor:
        x = self.project(self.dropout(unit_vectors * self.scale))
        x = x + self.project_characters(self.dropout(self.characters(spellings)))
        x = x + self.common(ranks.clamp(max=self.common.num_embeddings - 1))
        embedded: Tensor = self.highways(x)  # (words, hidden)
        return embedded
