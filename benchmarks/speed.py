"""Time every feature through every interface, and against each baseline.

    python benchmarks/speed.py [SECTION ...]

Each row has a real daemon of its own, with default settings and an empty cache. Models are loaded
beforehand on both sides, except in `cold` and `cluster`, which needs Linux. The peers need:
pip install simalign sentence-transformers
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import peers
import psutil
import sacrebleu
from data import DATA, read
from interfaces import EN_DE, ENGINE, FEATURES, INTERFACES, command, grpc, new_home, timed
from roles import error_rate
from workloads import workloads

from prephrase.options import Options
from prephrase.roles import TokenPair
from prephrase_models.catalogue import RETRIEVER, catalogue
from prephrase_models.devices import CORES
from prephrase_models.registry import Models
from prephrase_proto.home import Address
from prephrase_proto.launch import connect, retire

WARM_UP = 8
REPEATS = 5


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def megabytes():
    with connect() as client:
        return f"{client.status().memory_bytes / 1e6:,.0f} MB"


def load_aligner():
    """Even `none` needs it, to put back an address or a placeholder that the engine has lost."""
    with connect() as client:
        list(client.align([TokenPair(("Hello",), ("Hallo",))]))


def grid(flags):
    """Seconds for each size, and the daemon's memory after the last two."""
    row("Feature", "Interface", "Text", *(f"{size:,}" for size in flags.sizes), "Memory")
    for feature in flags.features:
        for name in flags.interfaces:
            interface, features = INTERFACES[name]
            for shape in flags.shapes if feature in features else ():
                warm_up, *jobs = workloads(shape, [WARM_UP, *flags.sizes], flags.part)
                with interface(feature) as run:
                    run(warm_up)
                    cells = [(f"{run(texts)[1]:.2f}", megabytes()) for texts in jobs]
                seconds, memory = zip(*cells, strict=True)
                row(feature, name, shape, *seconds, ", ".join(memory[-2:]))


def plain(flags):
    """Against the plain implementation, with each side's quality."""
    from plain import Plain

    peers.check_torch_has_all_cores()
    warm_up, texts = workloads("sentence", [WARM_UP, flags.sentences], flags.part)
    references = [[text.reference for text in texts]]
    row("Method", "Way", "Seconds", "Speed", "chrF")
    for method in ("auto", "targeted"):
        baseline, options = Plain(), Options(engine=ENGINE, method=method)
        baseline.translate([text.source for text in warm_up[:3]], EN_DE, options)
        sources = [text.source for text in texts]
        results, slow = timed(lambda: baseline.translate(sources, EN_DE, options))  # noqa: B023
        runs = {"plain": ([result.translation.text for result in results], slow)}
        for name in flags.interfaces:
            with INTERFACES[name][0](method) as run:
                run(warm_up)
                runs[name] = run(texts)
        for name, (outputs, seconds) in runs.items():
            chrf = sacrebleu.corpus_chrf(outputs, references).score
            row(method, name, f"{seconds:.1f}", f"{slow / seconds:.1f}x", f"{chrf:.2f}")


def kernels(flags):
    """The kernels' share of the processor time of command and daemon, and of cores by seconds."""
    warm_up, texts = workloads("sentence", [WARM_UP, 400], flags.part)
    row("Method", "Of processor time", "Of all cores")
    for method in ("none", "auto", "targeted"):
        with command(method) as run:
            daemon = psutil.Popen([sys.executable, Path(__file__).with_name("kernel_threads.py")])
            while not Address.read():
                time.sleep(0.05)
            run(warm_up)
            load_aligner()
            before = _processor_seconds(daemon)
            _, seconds = run(texts)
            inside, total = (b - a for a, b in zip(before, _processor_seconds(daemon), strict=True))
        daemon.wait()
        row(method, f"{inside / total:.1%}", f"{inside / seconds / CORES:.1%}")


def _processor_seconds(daemon):
    listed = Path(os.environ["PREPHRASE_HOME"], "kernel-threads").read_text().split()
    inside = sum(t.user_time + t.system_time for t in daemon.threads() if str(t.id) in listed)
    return inside, sum(daemon.cpu_times()[:2]) + sum(os.times()[2:4])  # With ended commands.


def bare(flags):
    """`--method none` by gRPC, against CTranslate2 alone. The medians of three turns each."""
    row("Text", "Segments", "CTranslate2", "Daemon", "Speed")
    for shape, size in (("short", 2_000), ("sentence", 400), ("long", 100)):
        warm_up, texts = workloads(shape, [WARM_UP, size], flags.part)
        alone, turns = peers.bare_ctranslate2([text.source for text in texts]), []
        for _ in range(3):
            with grpc("none") as run:
                run(warm_up)
                load_aligner()
                turns.append((timed(alone)[1], run(texts)[1]))
        theirs, ours = map(median, zip(*turns, strict=True))
        row(shape, size, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.2f}x")


def align(flags):
    """By gRPC, on the second half of each set of people's alignments."""
    sets = {path.stem: read(path) for path in sorted(DATA.glob("align/*.jsonl"))}
    sets = {name: rows[len(rows) // 2 :] for name, rows in sets.items()}
    rows = [each for some in sets.values() for each in some]
    pairs = [TokenPair(tuple(r["source_tokens"]), tuple(r["target_tokens"])) for r in rows]
    with new_home(), connect() as client:
        load_aligner()
        runs = {"Prephrase": timed(lambda: list(client.align(pairs)))}
    runs |= {f"SimAlign, {way}": peers.simalign(pairs, way) for way in ("inter", "itermax")}
    row(f"{len(pairs)} pairs", "Seconds", "Times ours", *(f"AER {name}" for name in sets))
    for name, (links, seconds) in runs.items():
        for each, found in zip(rows, links, strict=True):
            each["links"] = found
        rates = (f"{error_rate(some, 'links'):.1f}" for some in sets.values())
        row(name, f"{seconds:.1f}", f"{seconds / runs['Prephrase'][1]:.1f}x", *rates)


def embed(flags):
    """LaBSE's sentence vectors, as a memory is indexed with them."""
    texts = [text.source for text in workloads("sentence", [800], flags.part)[0]]
    embedder = Models().embedder()
    embedder(texts[:3])
    ours, seconds = timed(lambda: embedder(texts))
    theirs, slow = peers.sentence_transformers(catalogue()[RETRIEVER].hub, texts)
    cosine = (ours * theirs).sum(axis=1).mean()
    row("Sentences", "sentence-transformers", "Prephrase", "Speed", "Mean cosine")
    row(len(texts), f"{slow:.1f}", f"{seconds:.1f}", f"{slow / seconds:.1f}x", f"{cosine:.4f}")


def repeat(flags):
    """The whole command on 400 sentences, and the median of the same command after it."""
    warm_up, texts = workloads("sentence", [WARM_UP, 400], flags.part)
    with command("auto") as run:
        run(warm_up)
        (first, slow), *again = (run(texts) for _ in range(1 + REPEATS))
    assert all(outputs == first for outputs, _ in again)
    seconds = median(seconds for _, seconds in again)
    row("First", "Again", "Speed")
    row(f"{slow:.1f}", f"{seconds:.3f}", f"{slow / seconds:.0f}x")


def cold(flags):
    """The whole command on one sentence, with no daemon running and the models on disk."""
    row("Method", "Seconds", "Memory")
    for method in ("none", "auto", "targeted"):
        times = []
        with command(method) as run:
            for texts in workloads("sentence", [1] * REPEATS, flags.part):
                times.append(run(texts)[1])
                memory = megabytes()
                retire(connect())
                time.sleep(1.5)  # It takes a moment to exit.
        row(method, f"{median(times):.2f}", memory)


def cluster(flags):
    """`auto` on a local Ray cluster with a node on each core, against the daemon on all cores."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from local_cluster import local_cluster

    warm_up, texts = workloads("sentence", [WARM_UP, 400], flags.part)
    me, references = psutil.Process(), [[text.reference for text in texts]]
    with command("auto") as run:
        runs = {"daemon": (*run(texts), "")}
    with local_cluster() as nodes:
        os.environ.update(nodes.variables)
        nodes.add("head", cpus=0)
        for core in (cores := me.cpu_affinity()):
            me.cpu_affinity([core])  # A node inherits it.
            nodes.add(f"core{core}")
        me.cpu_affinity(cores)
        with command("auto", "--cluster", nodes.address) as run:
            spent = []
            for some in (warm_up, texts):
                before = sum(os.times()[2:4])
                outcome = run(some)
                spent.append(sum(os.times()[2:4]) - before)
        each = (spent[1] - spent[0]) / (len(texts) - WARM_UP)
        runs["cluster"] = (*outcome, f"{1000 * each:.1f}")
    row("Way", "Seconds, with start", "chrF", "As the daemon's", "Command's CPU ms a segment")
    for name, (outputs, seconds, load) in runs.items():
        chrf = sacrebleu.corpus_chrf(outputs, references).score
        same = sum(a == b for a, b in zip(outputs, runs["daemon"][0], strict=True)) / len(texts)
        row(name, f"{seconds:.1f}", f"{chrf:.2f}", f"{same:.0%}", load)


_SECTIONS = (plain, kernels, bare, align, embed, repeat, cold, cluster, grid)
SECTIONS = {section.__name__: section for section in _SECTIONS}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    for name, choices in (
        ("--features", FEATURES),
        ("--interfaces", list(INTERFACES)),
        ("--shapes", ("short", "long")),
    ):
        parser.add_argument(name, nargs="+", choices=choices, default=choices)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 200, 2_000])
    parser.add_argument("--sentences", type=int, default=200, help="for plain")
    parser.add_argument("--part", choices=("test", "tune"), default="test")
    flags = parser.parse_args()
    if len(flags.sections) == 1:
        print(f"\n{flags.sections[0]}: {SECTIONS[flags.sections[0]].__doc__}")
        return SECTIONS[flags.sections[0]](flags)
    options = [word for word in sys.argv[1:] if word not in SECTIONS]
    for name in flags.sections or SECTIONS:  # Apart, so that no library's threads linger.
        subprocess.run([sys.executable, __file__, name, *options], check=True)
    return None


if __name__ == "__main__":
    main()
