"""A Hugging Face model, however it is given -> its model folder, exported once."""

import hashlib
import logging
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from huggingface_hub import cached_assets_path

from qafast.engine.folder import FORMATS, ModelFolder
from qafast.errors import ModelError, OptionError
from qafast.files import sha256

log = logging.getLogger("qafast")


def exported(
    model: object, tokenizer: object, revision: str | None, int8: bool, token: str | None
) -> Path:
    """`model` and `tokenizer` are names, folders, or objects of transformers."""
    with TemporaryDirectory() as scratch:
        source = _source("model", model, Path(scratch, "model"))
        options, sources = ["--int8"] * int8 + [f"--revision={revision}"] * bool(revision), [source]
        if tokenizer is not None and tokenizer != model:
            sources.append(_source("tokenizer", tokenizer, Path(scratch, "tokenizer")))
        elif not isinstance(model, str | os.PathLike):
            raise OptionError("a model that is already loaded needs its tokenizer= too")
        identity = repr([FORMATS["subwords"], options, list(map(_identity, sources))])
        label = re.sub(r"[^\w.-]", "-", Path(source).name)[:60]
        name = f"{label}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        folder = cached_assets_path("qafast", "models") / name
        if not _is_whole(folder):
            with FileLock(folder.with_name(f"{name}.lock")):
                if not _is_whole(folder):
                    log.warning(f"Exporting {source} to {folder}. This is done once.")
                    shutil.rmtree(folder, ignore_errors=True)  # what a killed export left
                    folder.mkdir(exist_ok=True)
                    options += [f"--tokenizer={other}" for other in sources[1:]]
                    _export(source, folder, options, token)
    return folder


def _source(role: str, given: object, scratch: Path) -> str:
    if isinstance(given, str | os.PathLike):
        return os.path.expanduser(given)  # noqa: PTH111 (a Path would drop a leading "./")
    if not hasattr(given, "save_pretrained"):
        raise OptionError(f"{role} must be a name or a folder, not {type(given).__name__}")
    given.save_pretrained(scratch)
    return str(scratch)


def _identity(source: str) -> object:
    """A folder is known by what it holds, so a model that was trained further is exported anew."""
    if not Path(source).is_dir():
        return source
    files = (path for path in sorted(Path(source).iterdir()) if path.is_file())
    return [(path.name, sha256(path)) for path in files if path.suffix not in (".pt", ".pth")]


def _is_whole(folder: Path) -> bool:
    try:
        return bool(ModelFolder.open(folder))
    except ModelError:
        return False


def _export(source: str, folder: Path, options: list[str], token: str | None) -> None:
    """In a process of its own, so that the caller's never loads torch or transformers."""
    command = [sys.executable, "-P", "-m", "qafast", "export", f"--output={folder}", *options]
    done = subprocess.run(
        [*command, "--", source],
        env={**os.environ, **({"HF_TOKEN": token} if token else {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("qafast: ")
        raise ModelError(cause or f"{source}: its export ended with status {done.returncode}")
