import shlex
import sys
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prephrase.programs import command_words


def test_windows_paths_keep_their_backslashes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    command = r'"C:\Program Files\mt.exe" --model \\share\models\en-de #1'
    words = [r"C:\Program Files\mt.exe", "--model", r"\\share\models\en-de", "#1"]
    assert command_words(command) == words


@pytest.mark.parametrize("platform", ["linux", "win32"])
@given(st.lists(st.text("ab \\\"'#$é\n")))
def test_joined_words_come_apart_as_they_were(platform, words):
    with patch.object(sys, "platform", platform):
        split = command_words(shlex.join(words))
    assert split == words
