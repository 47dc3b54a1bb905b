"""Match features: where the question's words stand in the window.

They are computed in the graph, so training and serving run the same code, without the GIL.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast.text.batch import Batch
from qafast.text.words import Shape
from qafast_train.layers.masking import Mask

WINDOW_FEATURES = ("word", "stem", "cosine", "rare_stem", "bigram", "weight", "sentence", "lead")
QUESTION_FEATURES = ("word", "stem", "cosine", "rarity", "rare_and_missing", "in_best_sentence")
_SENTENCES = 24  # a window with more counts from 0 again


class Matches(NamedTuple):
    window: Tensor  # (rows, length, window features)
    question: Tensor  # (rows, question, question features)
    pairs: Tensor  # (rows, question, length): a score for each pair of tokens
    sentences: Tensor  # (rows, sentences, length): 1 where the token is in the sentence
    in_sentence: Tensor  # (rows, question, sentences): 1 where the sentence has the word's stem


class Matching(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.importance = nn.Linear(hidden, 1, bias=False)
        self.pair_weights = nn.Parameter(torch.tensor([1.0, 1.0, 2.0]))

    def forward(
        self, batch: Batch[Tensor], unit_vectors: Tensor, question: Tensor, question_mask: Mask
    ) -> Matches:
        asked, words = batch.questions, batch.windows[batch.owners]
        real = question_mask.keep
        word = (asked[:, :, None] == words[:, None, :]).float() * real  # (rows, question, length)
        stem = (batch.stems[asked][:, :, None] == batch.stems[words][:, None, :]).float() * real
        cosine = F.relu(
            F.embedding(asked, unit_vectors) @ F.embedding(words, unit_vectors).transpose(1, 2)
        ).float()  # 0 at padding and at unknown words, whose vectors are zero

        # A word's place in the frequency order stands in for its idf.
        rarity = torch.where(batch.ranks > 0, torch.log1p(batch.ranks.float()) / 11, 1.0)
        rarity = rarity[asked][:, :, None]  # (rows, question, 1)
        importance = (self.importance(question) + 4 * rarity).transpose(1, 2)
        weights = torch.softmax(importance + question_mask.bias, 2)  # (rows, 1, question)

        ends = (batch.shapes >= int(Shape.ENDS_SENTENCE)).long()
        numbers = (ends.cumsum(1) - ends) % _SENTENCES
        slots = torch.arange(_SENTENCES, device=numbers.device)
        sentences = (numbers[:, None, :] == slots[:, None]).float()[batch.owners]
        in_sentence = (stem @ sentences.transpose(1, 2)).clamp(max=1)
        shares = weights @ in_sentence  # (rows, 1, sentences): how much of the question each has
        lead = torch.softmax(10 * shares, 2)

        preceded = F.pad(stem, (1, 0, 1, 0))[:, :-1, :-1]
        window_features = [
            *(
                match.amax(1, True)
                for match in (word, stem, cosine, stem * rarity, stem * preceded)
            ),
            4 * weights @ stem,
            2 * shares @ sentences,
            lead @ sentences,
        ]
        found = stem.amax(2, True)
        question_features = [
            word.amax(2, True),
            found,
            cosine.amax(2, True),
            rarity,
            rarity * (1 - found),
            in_sentence @ lead.transpose(1, 2),
        ]
        by_word, by_stem, by_cosine = self.pair_weights
        return Matches(
            window=torch.cat(window_features, 1).transpose(1, 2),
            question=torch.cat(question_features, 2),
            pairs=by_word * word + by_stem * stem + by_cosine * cosine,
            sentences=sentences,
            in_sentence=in_sentence,
        )
