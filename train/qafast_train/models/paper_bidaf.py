"""BiDAF (Seo et al. 2017) as the two reports trained it, with their changes to its attention."""

import torch
from torch import Tensor, nn

from qafast.text.batch import Batch
from qafast_train.layers.additive import GatedAttention
from qafast_train.layers.attention import ContextQueryAttention
from qafast_train.layers.coattention import Coattention
from qafast_train.layers.dropout import Dropout
from qafast_train.layers.embedding import PaperEmbedding
from qafast_train.layers.masking import Mask
from qafast_train.layers.recurrent import RecurrentEncoder, RecurrentPointers
from qafast_train.models.base import Logits, Model
from qafast_train.sizes import PaperBiDAFSizes


class _AttentionFlow(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.attention = ContextQueryAttention(2 * hidden, project=False)

    def forward(self, window: Tensor, question: Tensor, mask: Mask, question_mask: Mask) -> Tensor:
        attended: Tensor = self.attention(window, question, mask, question_mask)[0]
        return attended  # (rows, length, 8 * hidden)


class _SelfMatching(nn.Module):
    def __init__(self, width: int, hidden: int, dropout: Dropout) -> None:
        super().__init__()
        self.project = nn.Linear(width, 2 * hidden)
        self.attention = GatedAttention(hidden, dropout)

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        narrow = self.project(x)
        return torch.cat([x, self.attention(narrow, mask, narrow, mask)], 2)


class PaperBiDAF(Model):
    def __init__(self, size: PaperBiDAFSizes, dimensions: int) -> None:
        super().__init__()
        hidden, dropout = size.hidden, Dropout(size.dropout)
        self.embedding = PaperEmbedding(dimensions, hidden, size.characters, size.dropout)
        self.encoder = RecurrentEncoder(hidden, hidden, 1, dropout)
        flows = size.attention == "bidirectional"
        self.attention = _AttentionFlow(hidden) if flows else Coattention(hidden, dropout)
        width = (8 if flows else 2) * hidden
        self.self_matching = _SelfMatching(width, hidden, dropout) if size.self_matching else None
        width += 2 * hidden if size.self_matching else 0
        self.pointers = RecurrentPointers(width, hidden, dropout)

    def forward(self, batch: Batch[Tensor]) -> Logits:
        # 1. Embedding and 2. encoder.
        window, mask, question, question_mask = self.embedding(batch)
        window, question = self.encoder(window, mask), self.encoder(question, question_mask)
        window, mask = window.index_select(0, batch.owners), mask.take(batch.owners)

        # 3. Attention.
        x = self.attention(window, question, mask, question_mask)
        if self.self_matching:
            x = self.self_matching(x, mask)

        # 4. Modelling layer and 5. pointers.
        return Logits.with_null(self.pointers(x, mask)[0])
