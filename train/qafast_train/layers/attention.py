"""Attention between a window and its question."""

import torch
from torch import Tensor, nn

from qafast_train.layers.masking import Mask


class Pool(nn.Module):
    """A learned weighted mean of a sequence."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.score = nn.Linear(hidden, 1, bias=False)

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        return torch.softmax(self.score(x).transpose(1, 2) + mask.bias, 2) @ x  # (batch, 1, hidden)


class ContextQueryAttention(nn.Module):
    """Bidirectional attention with trilinear scores, and perhaps a prior for each pair."""

    def __init__(self, hidden: int, project: bool = True) -> None:
        super().__init__()
        self.product_weight = nn.Parameter(torch.full((hidden,), 0.5 / hidden**0.5))
        self.window_weight = nn.Parameter(torch.zeros(hidden))
        self.question_score = nn.Linear(hidden, 1, bias=False)
        self.project = nn.Linear(4 * hidden, hidden) if project else nn.Identity()

    def forward(
        self,
        window: Tensor,
        question: Tensor,
        mask: Mask,
        question_mask: Mask,
        prior: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The question-aware window, and each question token's attention over the window."""
        to_question, to_window = self.weights(window, question, mask, question_mask, prior)
        a = to_question @ question
        b = to_question @ (to_window @ window)
        return self.project(torch.cat([window, a, window * a, window * b], 2)), to_window

    def weights(
        self,
        window: Tensor,
        question: Tensor,
        mask: Mask,
        question_mask: Mask,
        prior: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Each window token's attention over the question, and the reverse."""
        scores = (question * self.product_weight + self.window_weight) @ window.transpose(1, 2)
        if prior is not None:
            scores = scores + prior  # (rows, question, length)
        by_question = self.question_score(question) + question_mask.bias.transpose(1, 2)
        to_question = torch.softmax((scores + by_question).transpose(1, 2), 2)
        return to_question, torch.softmax(scores + mask.bias, 2)
