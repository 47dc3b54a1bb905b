from types import SimpleNamespace

import pytest
import torch

from qafast_train.kernels import additive
from qafast_train.layers.additive import AdditiveScores


@pytest.mark.parametrize("scale", [0.1, 4])
@pytest.mark.parametrize("block", [1, 100, 10_000])
def test_blocked_scores_and_their_gradients_are_those_of_the_plain_formula(
    monkeypatch, block, scale
):
    monkeypatch.setattr(additive, "_BLOCK", block)
    torch.manual_seed(0)
    inputs = scale * torch.randn(3, 7, 6), scale * torch.randn(3, 5, 6), torch.randn(6)
    queries, keys, weight = (tensor.requires_grad_() for tensor in inputs)
    outer = torch.randn(3, 7, 5)
    plain = torch.tanh(queries[:, :, None] + keys[:, None]) @ weight
    found, wanted = (
        [scores, *torch.autograd.grad(scores, inputs, outer)]
        for scores in (additive.blocked_scores(*inputs), plain)
    )
    torch.testing.assert_close(found, wanted, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("scale", [1, 100])
def test_the_layer_follows_the_formula_however_large_its_inputs(scale):
    torch.manual_seed(0)
    layer, x = AdditiveScores(4, 4, 3), scale * torch.randn(2, 5, 4)
    plain = torch.tanh(layer.query(x)[:, :, None] + layer.key(x)[:, None]) @ layer.weight[0]
    torch.testing.assert_close(layer(x, x, SimpleNamespace(bias=0)), plain)
