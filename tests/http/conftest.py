import pytest
from running import line_engine
from serving import serving

# Shouts, except for a few lines that stand for an engine's bad habits.
ENGINE = line_engine(
    "sys.exit(3) if 'crash' in line else "
    "' '.join(line.split()[::-1]) if 'backwards' in line else "
    "line.upper().replace(' AND ', ' & ').replace('LESS THAN', '<')"
)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("http"), "--engine", ENGINE, "--method", "none") as server:
        yield server


@pytest.fixture(scope="session")
def t5_server(tmp_path_factory):
    flags = ("--engine", "t5-small", "--method", "none", "--http-seconds", 600)
    with serving(tmp_path_factory.mktemp("t5"), *flags) as server:
        yield server
