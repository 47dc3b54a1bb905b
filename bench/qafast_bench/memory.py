"""The peak memory of answering, in a process that does nothing else."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_STATUS = Path("/proc/self/status")  # unlike getrusage, it does not count the parent's memory
# A copy, since starting a process fails if another thread changes the environment meanwhile.
_ENVIRONMENT = dict(os.environ)


def peak_megabytes(
    folders: Sequence[Path], rule: str, pairs: Sequence[tuple[str, str]], device: str, threads: int
) -> float | None:
    """None on a system other than Linux."""
    if not _STATUS.exists():
        return None
    job = json.dumps([list(map(str, folders)), rule, pairs, device, threads])
    command = [sys.executable, "-P", "-m", __name__]
    return float(subprocess.check_output(command, input=job, text=True, env=_ENVIRONMENT))


def _main() -> None:
    sys.modules["torch"] = None  # type: ignore[assignment]  # spaCy would load it for nothing
    from qafast.reader import Reader

    folders, rule, pairs, device, threads = json.load(sys.stdin)
    reader = Reader(list(map(Path, folders)), ensemble=rule, device=device, threads=threads)
    list(reader.predict(pairs))
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", _STATUS.read_text())
    print(int(kilobytes) * 1024 / 1e6)


if __name__ == "__main__":
    _main()
