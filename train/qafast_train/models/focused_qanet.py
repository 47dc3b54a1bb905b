"""A QANet whose model encoder reads only the likeliest part of a window, beside the question."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast.text.batch import Batch
from qafast_train.layers.encoder import EncoderBlock
from qafast_train.layers.focus import Focus
from qafast_train.layers.masking import Mask
from qafast_train.models.base import Logits
from qafast_train.models.qanet import QANet
from qafast_train.sizes import FocusedQANetSizes


class FocusedQANet(QANet):
    """Its other layers are `QANet`'s, under the same names, so it can start from one's weights."""

    def __init__(self, size: FocusedQANetSizes, dimensions: int, longest: int) -> None:
        super().__init__(size, dimensions, longest, size.model_blocks)
        self.convolutions, self.gap = size.model_convolutions, size.model_kernel // 2
        self.hidden = size.hidden
        self.focus = Focus(size.hidden, size.focus, longest)
        self.question_in = nn.Linear(3 * size.hidden, size.hidden)
        self.question_out = nn.Linear(size.hidden, size.hidden)
        nn.init.zeros_(self.question_out.weight)
        for block in self.blocks[3:]:  # so that they change little at first
            assert isinstance(block, EncoderBlock)
            for layer in block.outputs():
                layer.weight.data *= 0.1

    def forward(self, batch: Batch[Tensor]) -> Logits:
        x, mask, question, question_mask, to_window, matches = self.attend(batch)

        # 4. The first convolutions read the whole window, and point roughly.
        x = self.blocks[0](x, mask, stop=self.convolutions)
        rough, part = self.focus(x, mask, matches.sentences)
        guess, x = part.of_scores(rough) + part.mask.bias, part.of_sequence(x)
        to_window = part.of_scores(to_window)

        # 5. The rest of the model encoder reads that part and the question as one sequence. No
        # convolution reaches across the gap between them.
        aligned = to_window @ F.layer_norm(x, [self.hidden])
        asked = self.question_in(torch.cat([question, aligned, question * aligned], 2))
        tokens, x = x.shape[1], torch.cat([x, F.pad(asked, (0, 0, self.gap, 0)).to(x.dtype)], 1)
        keep = torch.cat([part.mask.keep, F.pad(question_mask.keep, (0, 0, self.gap, 0))], 1)
        both = Mask.of(keep[:, :, 0])
        x = self.blocks[0](x, both, first=self.convolutions)
        for block in [*self.blocks[3:], self.blocks[1]]:
            x = block(x, both)

        # 6. The pointers correct the rough ones. The last block sees where the span likely starts.
        start = self.start(self.start_norm(x[:, :tokens])).transpose(1, 2).float()
        hint = F.pad(self.hint(start + guess[:, :1]), (0, 0, 0, x.shape[1] - tokens))
        x = self.end_norm(self.blocks[2](x + hint, both))
        x, question = x[:, :tokens], question + self.question_out(x[:, tokens + self.gap :])
        changes = torch.cat([start, self.end(x).transpose(1, 2).float()], 1)

        matches = matches._replace(sentences=part.of_scores(matches.sentences))
        no_answer = self.no_answer(
            x, question, guess + changes, to_window, matches, part.mask, question_mask
        )
        return Logits(part.added_to(rough, changes), no_answer.float(), rough)
