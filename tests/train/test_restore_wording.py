import subprocess
import sys
from pathlib import Path

from support import write_lines

from qafast.formats.gold import Gold

SCRIPT = Path(__file__).parents[2] / "scripts" / "restore_wording.py"


def test_it_undoes_the_translators_swaps_only_towards_the_passage(tmp_path):
    def rows(*cases):
        keys = "question", "context", "answer"
        return [dict(zip(keys, case, strict=True)) for case in cases]

    ferry, barge = "Ada Quill steered the ferry.", "Tom Rudd steered the barge."
    originals = rows(("Who steered the ferry?", ferry, "Ada Quill"))
    translated = rows(
        ("Who piloted the ferry?", ferry, "Ada Quill"),
        ("Who piloted the canoe?", barge, ""),
        ("Who piloted the canoe?", "Kit Marlow sank the canoe.", ""),
    )
    files = (
        write_lines(tmp_path / "a.jsonl", originals),
        write_lines(tmp_path / "b.jsonl", translated),
    )
    refused = subprocess.run([sys.executable, SCRIPT, *files, files[0]], capture_output=True)
    assert b"would be overwritten" in refused.stderr
    subprocess.run([sys.executable, SCRIPT, *files, tmp_path / "out.json"], check=True)
    assert [(record.question, record.labels) for record in Gold(tmp_path / "out.json")] == [
        ("Who steered the canoe?", ()),
        ("Who piloted the canoe?", ()),
    ]
