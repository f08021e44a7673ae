import io
import sys

import pytest

from prephrase_connectors import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(monkeypatch, stream, wait):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_LOG_SECONDS", wait)
    monkeypatch.setattr(progress, "_BAR_DELAY_SECONDS", wait)
    bar = progress.Bar("job.xlf", 2000)
    bar.update(1500)
    bar.close()
    return stream.getvalue()


def test_a_log_gets_whole_lines(monkeypatch):
    assert shown(monkeypatch, io.StringIO(), 0) == "job.xlf: 1,500 of 2,000 segments\n"


def test_a_terminal_gets_a_bar_that_counts_earlier_steps(monkeypatch):
    assert "1500/2000" in shown(monkeypatch, Terminal(), 0)


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_a_quick_job_shows_nothing(monkeypatch, stream):
    assert shown(monkeypatch, stream(), 3600) == ""
