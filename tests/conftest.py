import logging
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from support import ROOT
from tiny import Tiny

from qafast import Reader
from qafast.cli import main

os.environ.setdefault("OMP_NUM_THREADS", "1")  # torch's threads only slow such small models
os.environ.update(HAYSTACK_TELEMETRY_ENABLED="False", RAY_USAGE_STATS_ENABLED="0")
os.environ.pop("QAFAST_API_KEY", None)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def reader():
    return Reader()


@pytest.fixture
def qafast(capsys, monkeypatch):
    """Runs the command line in this process. An error that it does not handle fails the test."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["qafast", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        code = stopped.value.code
        return Outcome(1, out, err + code) if isinstance(code, str) else Outcome(code, out, err)

    monkeypatch.setattr("signal.signal", lambda number, handler: None)
    for name in ("handlers", "propagate"):
        log = logging.getLogger("qafast")
        monkeypatch.setattr(log, name, getattr(log, name))
    return run


@pytest.fixture(scope="session")
def squad():
    """The folder with SQuAD's dev files, which are not part of the repository."""
    folder = Path(os.environ.get("QAFAST_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "dev-tune.json").exists():
        pytest.skip("needs SQuAD's dev files: set QAFAST_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def marian(tmp_path_factory):
    from tiny_marian import build_marian  # which loads torch

    return build_marian(tmp_path_factory.mktemp("marian"))


@pytest.fixture(scope="session")
def hub_model(tmp_path_factory):
    """A tiny RoBERTa with random weights, as transformers saves it."""
    from tiny_hub import save_model

    return save_model(tmp_path_factory.mktemp("hub") / "tiny", "roberta")


@pytest.fixture(scope="session")
def subword_folder(hub_model, tmp_path_factory):
    from qafast_export.hub.exporter import export_hub_model

    folder = tmp_path_factory.mktemp("subwords")
    export_hub_model(hub_model, folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path) as opened,
    ):
        yield opened


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("tiny"))
