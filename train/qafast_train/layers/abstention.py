"""The no-answer head."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast_train.layers.attention import Pool
from qafast_train.layers.dropout import ChannelDropout
from qafast_train.layers.masking import Mask
from qafast_train.layers.matching import Matches


class NoAnswerHead(nn.Module):
    """Checks the likely span, and each word of the question, against the window."""

    def __init__(self, hidden: int, dropout: float) -> None:
        super().__init__()
        self.pool = Pool(hidden)
        self.compare = nn.Linear(3 * hidden + 2, hidden)
        self.dropout = ChannelDropout(dropout)
        self.judge = nn.Linear(4 * hidden + 2, hidden)
        self.output = nn.Linear(hidden, 1)

    def forward(
        self,
        window: Tensor,
        question: Tensor,
        pointers: Tensor,  # (rows, 2, length): start and end logits
        to_window: Tensor,  # (rows, question, length)
        matches: Matches,
        mask: Mask,
        question_mask: Mask,
    ) -> Tensor:
        chosen = torch.softmax(pointers, 2).detach()
        # Whether each word of the question stands in the sentence of the likely span.
        near = matches.in_sentence @ (matches.sentences @ chosen.transpose(1, 2))
        aligned = to_window @ window
        compared = F.relu(self.compare(torch.cat([question, aligned, question * aligned, near], 2)))
        evidence = [
            (chosen @ window).flatten(1),
            self.pool(window, mask).flatten(1),
            (compared * question_mask.keep).amax(1),
        ]
        confidence = pointers.amax(2) / 4
        x = torch.cat([self.dropout(torch.cat(evidence, 1)), confidence], 1)
        logit: Tensor = self.output(F.relu(self.judge(x)))  # (rows, 1)
        return logit
