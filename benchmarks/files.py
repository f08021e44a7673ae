"""Read, fill and write a large XLIFF file, beside translate-toolkit doing the same job.

    python benchmarks/files.py [--units 100000] [--repeats 3]

Each run is a fresh process. The engine returns its input in capitals. Half of the units have a
tag pair and a standalone tag, and no two are alike.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

WORDS = "the valve opens when you press a button and water flows through each filter slowly"


def write_sample(path: Path, units: int) -> None:
    chance = random.Random(1)
    vocabulary = WORDS.split()
    with path.open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
            '<file original="a" datatype="html" source-language="en" target-language="de">\n'
            "<body>\n"
        )
        for number in range(units):
            words = chance.choices(vocabulary, k=14)
            if number % 2:
                words[3] = f'<g id="1">{words[3]}</g>'
                words[9] += '<x id="2"/>'
            file.write(
                f'  <trans-unit id="{number}">\n'
                f"    <source>Step {number}: {' '.join(words)}.</source>\n"
                "  </trans-unit>\n"
            )
        file.write("</body>\n</file>\n</xliff>\n")


def prephrase() -> Callable[[Path], bytes]:
    from prephrase.segment import Segment
    from prephrase_connectors.formats import Reading, open_document

    def job(path: Path) -> bytes:
        document = open_document(path, Reading())
        sources = (unit.source for unit in document.units)
        return document.filled([Segment(s.text.upper(), s.codes) for s in sources], "capitals")

    return job


def toolkit(keep_tags: bool) -> Callable[[Path], bytes]:
    from translate.storage import xliff
    from translate.storage.placeables import StringElem

    def capitalise(element: StringElem) -> None:
        element.sub = [part.upper() if isinstance(part, str) else part for part in element.sub]

    def job(path: Path) -> bytes:
        store = xliff.xlifffile.parsefile(str(path))
        for unit in store.units:
            if not unit.istranslatable() or unit.target:
                continue
            # Its rich text is slow, so it is used only for the units that need it.
            if keep_tags and len(unit.source_dom):
                parts = unit.rich_source
                parts[0].map(capitalise)
                unit.rich_target = parts
            else:
                unit.target = unit.source.upper()
            unit.markfuzzy()
        return bytes(store)

    return job


JOBS: dict[str, Callable[[], Callable[[Path], bytes]]] = {
    "Prephrase": prephrase,
    "translate-toolkit": lambda: toolkit(keep_tags=True),
    "translate-toolkit, dropping the tags": lambda: toolkit(keep_tags=False),
}


def peak_megabytes() -> float:
    if sys.platform == "win32":
        return float(psutil.Process().memory_info().peak_wset) / 2**20
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def run_once(name: str, path: Path) -> None:
    job = JOBS[name]()
    wall, cpu = time.perf_counter(), time.process_time()
    output = job(path)
    path.with_suffix(".out").write_bytes(output)
    figures = [time.perf_counter() - wall, time.process_time() - cpu, peak_megabytes()]
    assert output.count(b"</target>") == output.count(b"</source>")
    assert "dropping" in name or output.count(b"</g>") == 2 * path.read_bytes().count(b"</g>")
    print(json.dumps(figures))


def measure(name: str, path: Path, repeats: int) -> list[float]:
    command = [sys.executable, __file__, "--run", name, str(path)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--run", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.run:
        run_once(arguments.run[0], Path(arguments.run[1]))
        return
    print("| Units | Program | Wall s | CPU s | Peak MB | Wall time against Prephrase |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.xlf")
        for units in (arguments.units // 10, arguments.units):
            write_sample(path, units)
            results = {name: measure(name, path, arguments.repeats) for name in JOBS}
            for name, (wall, cpu, peak) in results.items():
                ratio = wall / results["Prephrase"][0]
                print(
                    f"| {units:,} | {name} | {wall:.2f} | {cpu:.2f} | {peak:.0f} | {ratio:.1f}x |"
                )


if __name__ == "__main__":
    main()
