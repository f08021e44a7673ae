import pytest
from running import write_rows
from training.toy import SEEN

from prephrase_connectors.cli import main


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("corpus") / "toy.jsonl", SEEN)


@pytest.fixture(scope="session")
def train():
    """Runs the command in this process, which spares each test the import of torch."""

    def run(kind, corpus, output, *flags):
        return main(list(map(str, ["train", kind, "--corpus", corpus, "-o", output, *flags])))

    return run


@pytest.fixture(scope="session")
def translator(train, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("translator")
    assert train("translator", corpus, folder, "--pattern", "concat", "--steps", 40) == 0
    return folder
