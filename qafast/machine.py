"""The machine that this process runs on."""

import math
import os
import platform
from contextlib import suppress
from pathlib import Path

from qafast.errors import OptionError


def usable_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, under its affinity and its container's CPU quota."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        with suppress(OSError, ValueError):  # no such file, or the quota is "max"
            quota, period = map(int, " ".join((cgroups / n).read_text() for n in names).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def thread_count(threads: int | None) -> int:
    if threads is None:
        return usable_cores()
    if not isinstance(threads, int) or threads < 1:
        raise OptionError(f"threads must be a whole number, 1 or more, not {threads!r}")
    return threads


def cpu_info() -> dict[str, str]:
    """What Linux says of the CPU; nothing on other systems."""
    path = Path("/proc/cpuinfo")
    lines = path.read_text().splitlines() if path.exists() else []
    return {name.strip(): value.strip() for name, _, value in (x.partition(":") for x in lines)}


def cpu_name() -> str:
    info = cpu_info()
    if "model name" not in info:
        return platform.processor() or platform.machine()
    return f"{info['model name']} (family {info.get('cpu family')}, model {info.get('model')})"
