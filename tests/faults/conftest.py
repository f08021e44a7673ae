import threading
from types import SimpleNamespace

import pytest

from prephrase.options import Options


@pytest.fixture
def deepl(deepl):
    deepl.flags = ["--from", "en", "--to", "de", "--engine", "deepl", "--method", "none"]
    deepl.plain = Options("deepl", "none", engine_options=deepl.options)
    return deepl


@pytest.fixture
def job(tmp_path, deepl):
    """A file of 400 lines. The request with line 200 is billed, and then waits for `go_on`."""
    (tmp_path / "in").mkdir()
    job = SimpleNamespace(
        lines=[f"line {number:03} of {tmp_path.name}" for number in range(400)],
        source=tmp_path / "in" / "a.txt",
        output=tmp_path / "out" / "a.txt",
        midway=threading.Event(),
        go_on=deepl.released.set,
    )
    job.source.write_text("\n".join(job.lines))
    job.expected = job.source.read_text().upper()
    job.arguments = ["translate", job.source, "-o", job.output, *deepl.flags]
    job.watching = ["watch", job.source.parent, job.output.parent, *deepl.flags]

    def translate(text):
        if text == job.lines[200]:
            job.midway.set()
            deepl.released.wait()
        return text.upper()

    deepl.translate = translate
    return job
