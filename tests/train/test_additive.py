import pytest
import torch

from qafast_train.kernels import additive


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


def test_huge_inputs_give_finite_scores_and_gradients():
    x = torch.tensor([[[-1e4], [0], [1e4]]], requires_grad=True)
    scores = additive.blocked_scores(x, x, torch.ones(1))
    assert scores[0].diagonal().tolist() == pytest.approx([-1, 0, 1])
    assert torch.autograd.grad(scores.sum(), x)[0].isfinite().all()
