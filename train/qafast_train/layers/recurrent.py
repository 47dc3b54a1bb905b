"""Bidirectional LSTMs, and the layers of BiDAF that are made of them."""

import torch
from torch import Tensor, nn

from qafast_train.layers.dropout import Dropout
from qafast_train.layers.masking import Mask


class BiLSTM(nn.Module):
    """The backward direction starts at each row's last token.

    Each direction is an LSTM over a padded batch, which oneDNN and cuDNN run as one kernel. A
    packed batch would run step by step on a CPU, and make a GPU wait for its lengths.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.ahead, self.back = nn.LSTM(inputs, hidden), nn.LSTM(inputs, hidden)
        for lstm in (self.ahead, self.back):
            nn.init.ones_(lstm.get_parameter("bias_hh_l0")[hidden : 2 * hidden])  # forget little

    @torch.no_grad()
    def amplified(self, gain: float) -> "BiLSTM":
        """With larger input weights and no biases at first, for a layer that has no path around it.

        From torch's own start, each such layer keeps under a third of what tells tokens apart.
        """
        for lstm in (self.ahead, self.back):
            lstm.get_parameter("weight_ih_l0").mul_(gain)
            for name in "bias_ih_l0", "bias_hh_l0":
                lstm.get_parameter(name).zero_()
        return self

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        rows, length = x.shape[:2]
        steps, lengths = torch.arange(length, device=x.device), mask.lengths()[:, None]
        mirrored = torch.where(steps < lengths, lengths - 1 - steps, steps)  # (rows, length)
        row = torch.arange(rows, device=x.device)[:, None]
        with torch.autocast("cuda", enabled=False):  # it would give cuDNN fp16, which overflows
            x = x.float() if x.is_cuda else x
            ahead, _ = self.ahead(x.transpose(0, 1))  # (length, rows, hidden)
            back, _ = self.back(_take(x, (row * length + mirrored).T))
        return torch.cat([ahead.transpose(0, 1), _take(back, mirrored * rows + row)], 2)


def _take(x: Tensor, places: Tensor) -> Tensor:
    return x.flatten(0, 1).index_select(0, places.flatten()).view(*places.shape, -1)


class RecurrentEncoder(nn.Module):
    """A stack of BiLSTMs, each followed by dropout. Its output is twice `hidden` wide."""

    def __init__(self, inputs: int, hidden: int, layers: int, dropout: Dropout) -> None:
        super().__init__()
        sizes = [inputs, *[2 * hidden] * (layers - 1)]
        self.layers = nn.ModuleList(BiLSTM(size, hidden) for size in sizes)
        self.dropout = dropout

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        for layer in self.layers:
            x = self.dropout(layer(x, mask))
        return x


class RecurrentPointers(nn.Module):
    """BiDAF's modelling layer and output layer."""

    def __init__(self, inputs: int, hidden: int, dropout: Dropout) -> None:
        super().__init__()
        self.modelling = RecurrentEncoder(inputs, hidden, 2, dropout)
        self.end_modelling = RecurrentEncoder(2 * hidden, hidden, 1, dropout)
        self.direct = nn.Linear(inputs, 2, bias=False)
        self.start = nn.Linear(2 * hidden, 1, bias=False)
        self.end = nn.Linear(2 * hidden, 1, bias=False)

    def forward(self, attended: Tensor, mask: Mask) -> tuple[Tensor, Tensor]:
        """Start and end logits, (rows, 2, length), and the last LSTM's output."""
        m1 = self.modelling(attended, mask)
        m2 = self.end_modelling(m1, mask)
        pointers = self.direct(attended) + torch.cat([self.start(m1), self.end(m2)], 2)
        return pointers.transpose(1, 2).float() + mask.bias, m2
