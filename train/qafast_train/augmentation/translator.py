"""A Hugging Face model that translates a batch of sentences."""

from collections.abc import Sequence

import torch
import transformers

from qafast_train.compute import Compute
from qafast_train.hub import load_pretrained


class Translator:
    def __init__(self, name: str, prefix: str, compute: Compute) -> None:
        kind, task = transformers.AutoModelForSeq2SeqLM, "translate (weights are missing)"
        self._tokenizer, model = load_pretrained(name, kind, task)
        self._model, self._prefix, self._compute = model.to(compute.device), prefix, compute
        self._most = min(
            self._tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512)
        )

    def __call__(self, texts: Sequence[str], beams: int | None = None) -> list[str]:
        """Gives "" for a text that is blank or too long, or whose translation does not end."""
        tokens = self._tokenizer([self._prefix + text for text in texts])["input_ids"]
        rows = [n for n, text in enumerate(texts) if text.strip() and len(tokens[n]) <= self._most]
        if not rows:
            return [""] * len(texts)
        batch = self._tokenizer.pad({"input_ids": [tokens[n] for n in rows]}, return_tensors="pt")
        longest = min(2 * batch["input_ids"].shape[1] + 10, self._most - 1)
        before = torch.get_num_threads()
        torch.set_num_threads(self._compute.threads)
        try:
            outputs = self._model.generate(
                **batch.to(self._compute.device),
                do_sample=False,
                num_beams=beams or self._model.generation_config.num_beams or 1,
                max_new_tokens=longest,
            ).tolist()
        finally:
            torch.set_num_threads(before)
        found = {
            row: self._tokenizer.decode(output, skip_special_tokens=True).strip()
            for row, output in zip(rows, outputs, strict=True)
            if self._tokenizer.eos_token_id
            in output[1:longest]  # an end in the last place is forced
        }
        return [found.get(row, "") for row in range(len(texts))]
