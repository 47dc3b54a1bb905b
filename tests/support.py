"""Text and files for the tests. All of it was written for them."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

from qafast.formats.inputs import Questions
from qafast_bench.workload import SAMPLE

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "dev.json"

MILL = "The mill was built by Ada Quill in 1804."
WHO, WHEN = "Who built the mill?", "When was the mill built?"

AWKWARD = [
    *("😀", "👩‍🔬", "e\u0301", "東京", "İ", "ß", "ﬁ", "\ud800", "\0", "\x1c", "\x85"),
    *("\r\n", "\t", "\u00a0", "\u200b", "\ufeff", "\u2028", "   ", " "),
    *("mill", "Ada", "don't", "1804", ".", "(", "“", "-", "x" * 60),
]

RECORDS = list(Questions(SAMPLE, labelled=True))
PAIRS = [(record.question, record.context) for record in RECORDS]
PASSAGES = {record.title: record.context for record in RECORDS}
NOT_ABOUT_MILLS = [text for title, text in PASSAGES.items() if "Mill" not in title]


def filler(words, seed=0):
    """About this many words of prose that says nothing of any mill."""
    rng, parts = random.Random(seed), []
    while words > 0:
        parts.append(rng.choice(NOT_ABOUT_MILLS))
        words -= len(parts[-1].split())
    return "\n\n".join(parts)


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write_squad(path, questions, context=MILL):
    path.write_text(
        json.dumps({"data": [{"paragraphs": [{"context": context, "qas": questions}]}]})
    )
    return path


def run_without(packages, module, *arguments):
    """Runs `python -m module` as if the packages were not installed."""
    script = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({packages.split()}));"
        f"runpy.run_module({module!r}, run_name='__main__')"
    )
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def run_bare(module, *arguments):
    """With only torch and numpy, of all that qafast and its extras depend on."""
    runtime = "msgspec onnxruntime rich spacy Stemmer typer"
    extras = "matplotlib onnx safetensors tensorboard transformers"
    return run_without(f"{runtime} {extras}", module, *arguments)


def run_examples(page):
    """Runs a docs page's Python blocks as one program."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert "assert" in "".join(blocks)
    exec("\n".join(blocks), {})


def spans(prediction):
    return [(answer.document, answer.start, answer.end) for answer in prediction.candidates]


def assert_same(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        assert spans(a) == spans(b)
        assert abs(a.no_answer_score - b.no_answer_score) < 1e-4
        assert abs(a.candidates[0].score - b.candidates[0].score) < 1e-4
