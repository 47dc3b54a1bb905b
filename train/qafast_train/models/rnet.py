"""R-Net (Wang et al. 2017), with BiDAF's embedding and LSTMs."""

import torch
from torch import Tensor, nn

from qafast.text.batch import Batch
from qafast_train.layers.additive import AdditiveScores, GatedAttention
from qafast_train.layers.dropout import Dropout
from qafast_train.layers.embedding import PaperEmbedding
from qafast_train.layers.recurrent import RecurrentEncoder
from qafast_train.models.base import Logits, Model
from qafast_train.sizes import RNetSizes


class RNet(Model):
    def __init__(self, size: RNetSizes, dimensions: int) -> None:
        super().__init__()
        hidden, both, dropout = size.hidden, 2 * size.hidden, Dropout(size.dropout)
        self.embedding = PaperEmbedding(dimensions, hidden, size.characters, size.dropout)
        self.encoder = RecurrentEncoder(hidden, hidden, 1, dropout)
        self.attention = GatedAttention(hidden, dropout)
        self.self_matching = GatedAttention(hidden, dropout)
        self.pool_query = nn.Parameter(torch.zeros(1, 1, hidden))
        self.pool = AdditiveScores(hidden, both, hidden)
        self.pointer = AdditiveScores(both, both, hidden)
        self.pointer_step = nn.GRUCell(both, both)

    def forward(self, batch: Batch[Tensor]) -> Logits:
        # 1. Embedding and encoder.
        window, mask, question, question_mask = self.embedding(batch)
        window, question = self.encoder(window, mask), self.encoder(question, question_mask)
        window, mask = window.index_select(0, batch.owners), mask.take(batch.owners)

        # 2. Gated attention to the question, and 3. to the window itself.
        x = self.attention(window, mask, question, question_mask)
        x = self.self_matching(x, mask, x, mask)

        # 4. A pointer network of two steps, started from the pooled question.
        query = self.pool_query.expand(question.shape[0], -1, -1)
        state = torch.softmax(self.pool(query, question, question_mask), 2) @ question
        start = self.pointer(state, x, mask)  # (rows, 1, length)
        read = torch.softmax(start, 2) @ x
        state = self.pointer_step(read[:, 0].float(), state[:, 0].float())[:, None]
        return Logits.with_null(torch.cat([start, self.pointer(state, x, mask)], 1))
