"""BiDAF (Seo et al. 2017), with the fast QANet's inputs, sharing of work and no-answer head."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast.text.batch import Batch
from qafast.text.words import SHAPES
from qafast_train.layers.abstention import NoAnswerHead
from qafast_train.layers.attention import ContextQueryAttention, Pool
from qafast_train.layers.dropout import ChannelDropout
from qafast_train.layers.embedding import WordEmbedding
from qafast_train.layers.masking import Mask
from qafast_train.layers.matching import QUESTION_FEATURES, WINDOW_FEATURES, Matching
from qafast_train.layers.recurrent import BiLSTM, RecurrentPointers
from qafast_train.models.base import Logits, Model
from qafast_train.sizes import BiDAFSizes


class BiDAF(Model):
    def __init__(self, size: BiDAFSizes, dimensions: int) -> None:
        super().__init__()
        hidden, both = size.hidden, 2 * size.hidden
        self.embedding = WordEmbedding(
            dimensions, hidden, size.common_words, size.character_filters, size.embedding_dropout
        )
        self.shapes = nn.Embedding(SHAPES, hidden)
        nn.init.normal_(self.shapes.weight, std=0.2)
        self.encoder = BiLSTM(hidden, hidden)
        self.dropout = ChannelDropout(size.dropout)

        self.matching = Matching(both)
        self.window_matches = nn.Linear(len(WINDOW_FEATURES), both, bias=False)
        self.question_matches = nn.Linear(len(QUESTION_FEATURES), both, bias=False)
        self.question_pool = Pool(both)
        self.gate = nn.Linear(both, both)
        self.shift = nn.Linear(both, both)
        self.attention = ContextQueryAttention(both, project=False)

        self.pointers = RecurrentPointers(4 * both, hidden, self.dropout)
        self.no_answer = NoAnswerHead(both, size.dropout)

    def forward(self, batch: Batch[Tensor]) -> Logits:
        # 1. Embedding, once a word.
        unit_vectors = F.normalize(batch.vectors.float(), dim=1)
        words = self.embedding(unit_vectors, batch.ranks, batch.spellings)

        # 2. Encoder, once a window and once a question.
        mask, question_mask = Mask.of(batch.windows), Mask.of(batch.questions)
        window = self.encoder(F.embedding(batch.windows, words) + self.shapes(batch.shapes), mask)
        question = self.encoder(F.embedding(batch.questions, words), question_mask)
        window, mask = window.index_select(0, batch.owners), mask.take(batch.owners)

        # 3. Attention flow, told which words match.
        matches = self.matching(batch, unit_vectors, question, question_mask)
        window = self.dropout(window) + self.window_matches(matches.window)
        question = self.dropout(question) + self.question_matches(matches.question)
        gist = self.question_pool(question, question_mask)
        window = window * (2 * torch.sigmoid(self.gate(gist))) + self.shift(gist)
        x, to_window = self.attention(window, question, mask, question_mask, matches.pairs)

        # 4. Modelling layer and 5. pointers.
        pointers, m2 = self.pointers(x, mask)
        no_answer = self.no_answer(m2, question, pointers, to_window, matches, mask, question_mask)
        return Logits(pointers, no_answer.float())
