"""QANet (Yu et al. 2018), arranged so that little of its work depends on the question."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast.text.batch import Batch
from qafast.text.words import SHAPES
from qafast_train.layers.abstention import NoAnswerHead
from qafast_train.layers.attention import ContextQueryAttention, Pool
from qafast_train.layers.dropout import ChannelDropout
from qafast_train.layers.embedding import WordEmbedding
from qafast_train.layers.encoder import EncoderBlock, FeedForward, Positions
from qafast_train.layers.masking import Mask
from qafast_train.layers.matching import QUESTION_FEATURES, WINDOW_FEATURES, Matches, Matching
from qafast_train.models.base import Logits, Model
from qafast_train.sizes import FocusedQANetSizes, QANetSizes


class Attended(NamedTuple):
    window: Tensor  # (rows, length, hidden): aware of the question
    mask: Mask
    question: Tensor
    question_mask: Mask
    to_window: Tensor  # (rows, question, length)
    matches: Matches


class QANet(Model):
    def __init__(
        self, size: QANetSizes | FocusedQANetSizes, dimensions: int, longest: int, blocks: int = 3
    ) -> None:
        super().__init__()
        hidden = size.hidden
        self.dropout = ChannelDropout(size.dropout)

        def block(convolutions: int, kernel: int) -> EncoderBlock:
            return EncoderBlock(
                hidden, convolutions, kernel, size.heads, size.feed_forward, self.dropout
            )

        self.embedding = WordEmbedding(
            dimensions, hidden, size.common_words, size.character_filters, size.embedding_dropout
        )
        self.shapes = nn.Embedding(SHAPES, hidden)
        nn.init.normal_(self.shapes.weight, std=0.2)
        self.positions = Positions(hidden, longest, amplitude=0.5, base=1000)
        self.encoder = block(size.encoder_convolutions, size.encoder_kernel)
        self.encoder_norm = nn.LayerNorm(hidden)

        self.matching = Matching(hidden)
        self.window_matches = nn.Linear(len(WINDOW_FEATURES), hidden, bias=False)
        self.question_matches = nn.Linear(len(QUESTION_FEATURES), hidden, bias=False)
        self.question_mixer = FeedForward(hidden, size.feed_forward)
        self.question_pool = Pool(hidden)
        self.gate = nn.Linear(hidden, hidden)
        self.shift = nn.Linear(hidden, hidden)
        self.attention = ContextQueryAttention(hidden)

        self.blocks = nn.ModuleList(
            block(size.model_convolutions, size.model_kernel) for _ in range(blocks)
        )
        self.start_norm = nn.LayerNorm(hidden)
        self.start = nn.Linear(hidden, 1, bias=False)
        self.start_hint = nn.Linear(2, hidden, bias=False)
        self.end_norm = nn.LayerNorm(hidden)
        self.end = nn.Linear(hidden, 1, bias=False)
        self.no_answer = NoAnswerHead(hidden, size.dropout)

    def attend(self, batch: Batch[Tensor]) -> Attended:
        # 1. Embedding, once a word.
        unit_vectors = F.normalize(batch.vectors.float(), dim=1)
        words = self.embedding(unit_vectors, batch.ranks, batch.spellings)

        # 2. Embedding encoder, once a window and once a question. A question has no shapes, so
        # its case does not matter.
        mask, question_mask = Mask.of(batch.windows), Mask.of(batch.questions)
        window = self.encode(F.embedding(batch.windows, words) + self.shapes(batch.shapes), mask)
        question = self.encode(F.embedding(batch.questions, words), question_mask)
        window, mask = window.index_select(0, batch.owners), mask.take(batch.owners)

        # 3. Context-query attention, told which words match.
        matches = self.matching(batch, unit_vectors, question, question_mask)
        window = self.dropout(window) + self.window_matches(matches.window)
        question = self.dropout(question) + self.question_matches(matches.question)
        question = question + self.question_mixer(question)
        gist = self.question_pool(question, question_mask)
        x, to_window = self.attention(window, question, mask, question_mask, matches.pairs)
        x = x * (2 * torch.sigmoid(self.gate(gist))) + self.shift(gist)
        return Attended(self.positions(x), mask, question, question_mask, to_window, matches)

    def forward(self, batch: Batch[Tensor]) -> Logits:
        x, mask, question, question_mask, to_window, matches = self.attend(batch)

        # 4. Model encoder and 5. pointers. The last block sees where the span likely starts.
        m0 = self.blocks[0](x, mask)
        m1 = self.blocks[1](m0, mask)
        start = self.start(self.start_norm(m1)).transpose(1, 2).float() + mask.bias
        m2 = self.end_norm(self.blocks[2](m1 + self.hint(start), mask))
        end = self.end(m2).transpose(1, 2).float() + mask.bias
        pointers = torch.cat([start, end], 1)

        no_answer = self.no_answer(m2, question, pointers, to_window, matches, mask, question_mask)
        return Logits(pointers, no_answer.float())

    def hint(self, start: Tensor) -> Tensor:
        likely = torch.softmax(start, 2).detach()
        hint: Tensor = self.start_hint(torch.cat([2 * likely, likely.cumsum(2)], 1).transpose(1, 2))
        return hint

    def encode(self, x: Tensor, mask: Mask) -> Tensor:
        encoded: Tensor = self.encoder_norm(self.encoder(self.positions(x), mask))
        return encoded
