"""A small labelled set, word vectors for it, and a recipe that fits it in seconds."""

import random
import re

from support import write_lines

from qafast_train.recipe import RECIPES

_SETTINGS = {
    **{"hidden": 32, "feed_forward": 32, "encoder_convolutions": 1, "model_convolutions": 1},
    **{"character_filters": 8, "common_words": 50, "dropout": 0, "embedding_dropout": 0},
    **{"window": 48, "overlap": 12, "question": 12, "answer": 6, "vocabulary": 200},
    **{"unrelated": 0, "surrounded": 0, "shortened": 0, "unknown_words": 0},
    **{"batch_size": 16, "learning_rate": 0.01, "ema": 0.9},
}
_NARROW = {
    **{"hidden": 32, "feed_forward": 32, "heads": 2, "size": 8, "filters": 8, "dropout": 0},
    **{"encoder_convolutions": 1, "model_convolutions": 1, "model_blocks": 1},
    **{"batch_size": 18, "ema": 0.9},
}
_MAKERS = "Ada Quill", "Tom Rudd", "Ines Vale", "Omar Finch", "Lena Stroud", "Kit Marlow"
_THINGS = "mill", "bridge", "tower", "school", "dam", "barn"


def _rows():
    for number, (maker, thing) in enumerate(zip(_MAKERS, _THINGS, strict=True)):
        year = str(1800 + 7 * number)
        context = f"It rained. {'So it goes. ' * number}{maker} built the {thing} in {year}."
        for question, answer in (
            (f"Who built the {thing}?", maker),
            (f"When was the {thing} built?", year),
            (f"Who painted the {thing}?", ""),
        ):
            yield {"id": question, "question": question, "context": context, "answer": answer}


class Tiny:
    def __init__(self, folder):
        self.rows = list(_rows())
        self.data = write_lines(folder / "data.jsonl", self.rows)

        text = " ".join(row["question"] + " " + row["context"] for row in self.rows)
        rng = random.Random(0)
        self.vectors = folder / "glove.txt"
        self.vectors.write_text(
            "".join(
                " ".join([word, *(f"{rng.gauss(0, 1):.3f}" for _ in range(16))]) + "\n"
                for word in dict.fromkeys(re.findall(r"\w+|\S", text.lower()))
            )
        )

        self._folder = folder
        self.recipe = self.shrunk("qanet")

    def shrunk(self, name):
        """A recipe made narrow and shallow. One from the papers keeps its own optimizer."""
        recipe = (RECIPES / f"{name}.toml").read_text()
        for key, value in (_SETTINGS if "[mix]" in recipe else _NARROW).items():
            recipe = re.sub(rf"(?m)^{key} = \S+", f"{key} = {value}", recipe)
        path = self._folder / f"tiny-{name}.toml"
        path.write_text(recipe)
        return path

    def train(self, output, *more, data=None):
        """The arguments of a command."""
        sources = "--recipe", self.recipe, "--vectors", self.vectors, "--input", data or self.data
        compute = "--threads", 1, "--device", "cpu", "--kernels", "eager"
        return "train", *sources, "--output", output, *compute, *more
