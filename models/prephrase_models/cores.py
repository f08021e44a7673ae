"""How many cores this process can keep busy."""

import math
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")
# Each group of files spells a container's quota and its period: cgroup 2, then cgroup 1.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def _container_limit(cgroup: Path) -> int | None:
    for names in _QUOTA_FILES:
        try:
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
        except (OSError, ValueError):  # No such file, or a quota of "max".
            continue
        if quota > 0:
            return math.ceil(quota / period)
    return None


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """Threads beyond these would wait for each other, and spin while they wait."""
    process = psutil.Process()
    allowed = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else None
    physical = psutil.cpu_count(logical=False) or psutil.cpu_count()
    return min(filter(None, (physical, allowed, _container_limit(cgroup))), default=1)
