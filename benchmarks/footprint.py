"""What an installation and the README's first job take: disk, download and the converter's memory.

    python -m venv clean && clean/bin/pip install . && clean/bin/python benchmarks/footprint.py

It measures the environment that runs it, and the job starts with no model on disk.
"""

import os
import select
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import threading
import time
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

import psutil

MANUAL = Path(__file__).parents[1] / "examples" / "manual.xlf"
PREPHRASE = shutil.which("prephrase", path=sysconfig.get_path("scripts"))


def size_of(paths) -> int:
    """A file with several names counts once."""
    found = (path.stat() for path in paths if path.is_file())
    return sum({(each.st_dev, each.st_ino): each.st_size for each in found}.values())


def installed() -> dict[str, int]:
    return {
        each.name: size_of(Path(file.locate()) for file in each.files or ())
        for each in distributions()
    }


class CountingProxy(StreamRequestHandler):
    """Counts what HTTPS brings in, whichever client asks."""

    rbufsize = 0

    def handle(self):
        host, _, port = self.rfile.readline().split()[1].decode().rpartition(":")
        while self.rfile.readline().strip():
            pass
        with suppress(OSError), socket.create_connection((host, int(port))) as hub:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (ready := select.select([hub, self.request], [], [])[0][0]).recv(2**20):
                if ready is hub:
                    self.server.received.append(len(data))
                (self.request if ready is hub else hub).sendall(data)


def converters_memory(models: Path) -> tuple[int, int]:
    """Resident bytes, and those of them that are not just a file's pages, which can be dropped."""
    resident = private = 0
    for process in psutil.process_iter(["cmdline"]):
        if any(str(models) in word for word in process.info["cmdline"] or ()):
            with suppress(psutil.Error):
                memory = process.memory_info()
                resident += memory.rss
                private += memory.rss - getattr(memory, "shared", 0)
    return resident, private


def first_job(scratch: Path) -> dict[str, int]:
    models = scratch / "models"
    with ThreadingTCPServer(("127.0.0.1", 0), CountingProxy) as proxy:
        proxy.received, proxy.daemon_threads = [], True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        environment = os.environ | {
            "PREPHRASE_HOME": str(scratch / "home"),
            "PREPHRASE_MODELS": str(models),
            "HF_HOME": str(scratch / "hub"),
            "https_proxy": f"http://127.0.0.1:{proxy.server_address[1]}",
            "no_proxy": "127.0.0.1,localhost",
        }
        job = [PREPHRASE, "translate", MANUAL, "--engine", "t5-small", "-o", scratch / "out.xlf"]
        memory, disk = [], []
        try:
            with subprocess.Popen(job, env=environment) as command:
                while command.poll() is None:
                    memory.append(converters_memory(models))
                    with suppress(OSError):
                        disk.append(size_of(scratch.rglob("*")))
                    time.sleep(0.05)
        finally:
            subprocess.run([PREPHRASE, "stop"], env=environment, capture_output=True)
            proxy.shutdown()
    if command.returncode:
        raise SystemExit("the job failed")
    return {
        "Downloaded": sum(proxy.received),
        "Disk, at most": max(disk),
        "Disk, afterwards": size_of(scratch.rglob("*")),
        "Converter's memory, at most": max(resident for resident, _ in memory),
        "the same, less mapped files (Linux)": max(private for _, private in memory),
    }


def main() -> None:
    packages = installed()
    largest = sorted(packages, key=packages.get, reverse=True)[:12]
    rows = {f"Installed, {len(packages)} packages": sum(packages.values())}
    rows |= {f"of which {name}": packages[name] for name in largest}
    with tempfile.TemporaryDirectory() as scratch:
        rows |= first_job(Path(scratch))
    print("| | MB |\n|---|---|")
    for label, size in rows.items():
        print(f"| {label} | {size / 1e6:,.0f} |")


if __name__ == "__main__":
    main()
