"""The input embeddings, computed once for each distinct word."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast.text.batch import Batch
from qafast.text.words import SPELLING_BYTES
from qafast_train.layers.dropout import ChannelDropout, Dropout
from qafast_train.layers.masking import Mask
from qafast_train.sizes import Characters

_GLOVE_SPREAD = 0.4  # of a coordinate; the stored vectors keep only their direction


class Highway(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.gate = nn.Linear(hidden, hidden)
        self.transform = nn.Linear(hidden, hidden)

    def forward(self, x: Tensor) -> Tensor:
        return x + torch.sigmoid(self.gate(x)) * (F.relu(self.transform(x)) - x)


class CharacterCNN(nn.Module):
    """A convolution over a word's bytes, written as a matrix product, and max-pooled."""

    def __init__(self, size: Characters) -> None:
        super().__init__()
        self.kernel = size.kernel
        self.table = nn.Embedding(256, size.size).requires_grad_(not size.frozen)
        self.dropout = Dropout(size.dropout)
        self.filters = nn.Linear(size.kernel * size.size, size.filters)

    def forward(self, spellings: Tensor) -> Tensor:
        places = SPELLING_BYTES - self.kernel + 1
        grams = torch.stack([spellings[:, at : at + places] for at in range(self.kernel)], dim=2)
        return F.relu(self.filters(self.dropout(self.table(grams).flatten(2))).amax(1))


class WordEmbedding(nn.Module):
    """The fast models': a sum of three parts, of which one is trained for the commonest words."""

    def __init__(
        self, dimensions: int, hidden: int, common_words: int, filters: int, dropout: float
    ) -> None:
        super().__init__()
        self.scale = dimensions**0.5
        self.dropout = ChannelDropout(dropout)
        self.project = nn.Linear(dimensions, hidden)
        self.characters = CharacterCNN(Characters(16, filters, kernel=3, frozen=False, dropout=0))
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


class PaperEmbedding(nn.Module):
    """The papers': a word's vector beside its characters', projected, with two highway layers.

    BiDAF projects first. QANet runs the highway at the full width, which is `wide`.
    """

    def __init__(
        self,
        dimensions: int,
        hidden: int,
        characters: Characters | None,
        dropout: float,
        wide: bool = False,
    ) -> None:
        super().__init__()
        self.scale = _GLOVE_SPREAD * dimensions**0.5
        self.dropout = Dropout(dropout)
        self.characters = CharacterCNN(characters) if characters else None
        width = dimensions + (characters.filters if characters else 0)
        project = nn.Linear(width, hidden, bias=False)
        highways = [Highway(width if wide else hidden) for _ in range(2)]
        # Words start out at about unit size, or the positions and the LSTMs' biases drown them.
        nn.init.normal_(project.weight, std=1 / self.scale)
        for highway in highways:
            nn.init.constant_(highway.gate.bias, -2)
        if self.characters:
            nn.init.normal_(self.characters.table.weight, std=_GLOVE_SPREAD / 2)
        self.layers = nn.Sequential(*([*highways, project] if wide else [project, *highways]))

    def forward(self, batch: Batch[Tensor]) -> tuple[Tensor, Mask, Tensor, Mask]:
        """The windows, each after a null token, and the questions, each with their mask."""
        x = self.dropout(F.normalize(batch.vectors.float(), dim=1) * self.scale)
        if self.characters:
            x = torch.cat([x, self.characters(batch.spellings)], 1)
        words = self.layers(x)  # (words, hidden); word 0 has no vector and no characters
        windows = F.embedding(F.pad(batch.windows, (1, 0)), words)
        mask = Mask.of(F.pad(batch.windows, (1, 0), value=1))
        return windows, mask, F.embedding(batch.questions, words), Mask.of(batch.questions)
