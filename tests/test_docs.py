import re

from support import ROOT


def test_the_python_examples_run_and_their_assertions_hold():
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL
    )
    assert blocks
    exec("\n".join(blocks), {})
