import runpy
from pathlib import Path


def test_memory_and_open_files_stay_flat(own_home):
    soak = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "soak.py")["soak"]
    warm, _, last = soak(9_000, 3)
    assert last.megabytes < warm.megabytes + 10
    assert last.files <= warm.files + 4
