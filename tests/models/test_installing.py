import sys

from prephrase_models.installing import install_command


def test_the_advice_never_asks_an_index_for_prephrase(monkeypatch):
    monkeypatch.setattr(sys, "executable", r"C:\My Tools\python.exe")
    start = r'"C:\My Tools\python.exe" -m pip install '
    assert install_command("deepl").startswith(f'{start}"deepl>=')
    assert '"numpy<2"' in install_command("comet")
    assert install_command("unlisted") == f'{start}".[unlisted]"'
