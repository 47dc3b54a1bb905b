"""A BiLSTM as one ONNX node that is given each row's true length."""

from typing import Any

import torch
from torch import Tensor, nn

from qafast_train.layers.masking import Mask
from qafast_train.layers.recurrent import BiLSTM


class _Node(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, x: Tensor, inputs: Tensor, states: Tensor, biases: Tensor, lengths: Tensor
    ) -> Tensor:
        """Tracing needs only the shape: (length, directions, rows, hidden)."""
        return x.new_zeros(x.shape[0], 2, x.shape[1], states.shape[2])

    @staticmethod
    def symbolic(graph: Any, x: Any, inputs: Any, states: Any, biases: Any, lengths: Any) -> Any:
        settings = {"direction_s": "bidirectional", "hidden_size_i": states.type().sizes()[2]}
        return graph.op("LSTM", x, inputs, states, biases, lengths, outputs=3, **settings)[0]


class LSTMNode(nn.Module):
    def __init__(self, layer: BiLSTM) -> None:
        super().__init__()

        def both(name: str) -> Tensor:
            """Each direction's weights, with the gates in ONNX's order."""
            gates = [lstm.get_parameter(name).chunk(4) for lstm in (layer.ahead, layer.back)]
            return torch.stack([torch.cat([i, o, f, c]) for i, f, c, o in gates]).detach()

        self.inputs = nn.Parameter(both("weight_ih_l0"))
        self.states = nn.Parameter(both("weight_hh_l0"))
        self.biases = nn.Parameter(torch.cat([both("bias_ih_l0"), both("bias_hh_l0")], 1))
        self.width = 2 * layer.ahead.hidden_size

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        weights = self.inputs, self.states, self.biases
        apply: Any = _Node.apply
        output: Tensor = apply(x.transpose(0, 1), *weights, mask.lengths().int())
        return output.permute(2, 0, 1, 3).reshape(x.shape[0], -1, self.width)
