"""QANet (Yu et al. 2018) at its published depth, with a null token for "no answer"."""

from itertools import islice

import torch
from torch import Tensor, nn

from qafast.text.batch import Batch
from qafast_train.layers.attention import ContextQueryAttention
from qafast_train.layers.dropout import Dropout
from qafast_train.layers.embedding import PaperEmbedding
from qafast_train.layers.encoder import EncoderBlock, Positions
from qafast_train.layers.masking import Mask
from qafast_train.models.base import Logits, Model
from qafast_train.sizes import PaperQANetSizes


class PaperQANet(Model):
    def __init__(self, size: PaperQANetSizes, dimensions: int, longest: int) -> None:
        super().__init__()
        hidden = size.hidden
        self.dropout = Dropout(size.dropout)
        depth = size.encoder_convolutions + 2 + size.model_blocks * (size.model_convolutions + 2)
        chances = iter(size.stochastic_depth.survival(depth))

        def block(convolutions: int, kernel: int) -> EncoderBlock:
            survival = list(islice(chances, convolutions + 2))
            return EncoderBlock(
                hidden, convolutions, kernel, size.heads, size.feed_forward, self.dropout, survival
            )

        self.embedding = PaperEmbedding(
            dimensions, hidden, size.characters, size.dropout, size.wide_highway
        )
        self.positions = Positions(hidden, longest + 1, amplitude=1, base=10_000)
        self.encoder = block(size.encoder_convolutions, size.encoder_kernel)
        self.attention = ContextQueryAttention(hidden)
        self.blocks = nn.ModuleList(
            block(size.model_convolutions, size.model_kernel) for _ in range(size.model_blocks)
        )
        self.start = nn.Linear(2 * hidden, 1, bias=False)
        self.end = nn.Linear(2 * hidden, 1, bias=False)
        # With no warm-up and no last norm, so deep a stack must start close to the identity.
        with torch.no_grad():
            for part in self.encoder, *self.blocks:
                for output in part.outputs():
                    output.weight /= depth**0.5
                    output.bias.zero_()
            nn.init.kaiming_normal_(self.attention.get_parameter("project.weight"))
            self.start.weight /= depth**0.5
            self.end.weight /= depth**0.5

    def forward(self, batch: Batch[Tensor]) -> Logits:
        # 1. Embedding and 2. embedding encoder.
        window, mask, question, question_mask = self.embedding(batch)
        window = self.dropout(self.encoder(self.positions(window), mask))
        question = self.dropout(self.encoder(self.positions(question), question_mask))
        window, mask = window.index_select(0, batch.owners), mask.take(batch.owners)

        # 3. Context-query attention.
        x, _ = self.attention(window, question, mask, question_mask)

        # 4. The model encoder, three times with the same weights. The residual path carries the
        # positions to every block. Added anew at each of 21, they would drown the text.
        m0 = self.encode(self.positions(x), mask)
        m1 = self.encode(m0, mask)
        m2 = self.encode(m1, mask)

        # 5. Pointers.
        start, end = self.start(torch.cat([m0, m1], 2)), self.end(torch.cat([m0, m2], 2))
        return Logits.with_null(torch.cat([start, end], 2).transpose(1, 2).float() + mask.bias)

    def encode(self, x: Tensor, mask: Mask) -> Tensor:
        for block in self.blocks:
            x = block(x, mask)
        return x
