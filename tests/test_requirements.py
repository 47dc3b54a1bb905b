import tomllib
from pathlib import Path

from packaging.requirements import Requirement


def test_the_base_install_takes_a_tokenizers_that_gives_offsets():
    """Here transformers holds it back, so no other test meets the one that users would get."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    allowed = {need.name: need.specifier for need in map(Requirement, project["dependencies"])}
    assert "0.23.3" in allowed["tokenizers"]
    assert "1.0.1" not in allowed["tokenizers"]
