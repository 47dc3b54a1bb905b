"""Coattention (Xiong et al. 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast_train.layers.dropout import Dropout
from qafast_train.layers.masking import Mask
from qafast_train.layers.recurrent import BiLSTM


class Coattention(nn.Module):
    """Attention, then attention over its outputs. A sentinel lets a token attend to no word."""

    def __init__(self, hidden: int, dropout: Dropout) -> None:
        super().__init__()
        self.project = nn.Linear(2 * hidden, 2 * hidden)
        self.sentinels = nn.Parameter(0.1 * torch.randn(2, 1, 1, 2 * hidden))
        self.lstm = BiLSTM(6 * hidden, hidden).amplified(2)
        self.dropout = dropout

    def forward(self, window: Tensor, question: Tensor, mask: Mask, question_mask: Mask) -> Tensor:
        sentinels = self.sentinels.to(window.dtype).expand(-1, window.shape[0], -1, -1)
        window = torch.cat([sentinels[0], window], 1)
        question = torch.cat([sentinels[1], torch.tanh(self.project(question))], 1)
        affinity = window @ question.transpose(1, 2)  # (rows, 1 + length, 1 + question)
        to_question = torch.softmax(affinity + F.pad(question_mask.bias, (1, 0)), 2)
        to_window = torch.softmax(affinity.transpose(1, 2) + F.pad(mask.bias, (1, 0)), 2)
        attended = to_question @ torch.cat([question, to_window @ window], 2)
        output: Tensor = self.dropout(self.lstm(torch.cat([window, attended], 2)[:, 1:], mask))
        return output  # (rows, length, 2 * hidden)
