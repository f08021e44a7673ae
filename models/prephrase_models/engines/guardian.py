"""Ends the daemon's engine programs when it dies, even by a kill that it cannot catch.

It runs as a script beside the daemon, which tells it of each program through a pipe. The system
closes that pipe however the daemon ends. It imports nothing of Prephrase's, to stay small.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress


def kill_tree(pid: int) -> None:
    """End a program that leads its own group, and all that it started."""
    with suppress(OSError):  # It has just ended.
        if sys.platform == "win32":
            subprocess.run(
                ["taskkill", "/F", "/T", "/PID", str(pid)],
                capture_output=True,
                creationflags=subprocess.CREATE_NO_WINDOW,
            )
        else:
            os.killpg(pid, signal.SIGKILL)


def main() -> None:
    """Each line lists the programs that now run."""
    running = ""
    for line in sys.stdin:
        running = line if line.endswith("\n") else running
    for pid in running.split():
        kill_tree(int(pid))


if __name__ == "__main__":
    main()
