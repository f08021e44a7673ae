"""Do the edits that win with one engine also help another?

python benchmarks/transfer.py wmt22.en-de t5-small flan-t5-base [SEGMENTS]
"""

import random
import sys

from data import translations

from prephrase.frames import without_frame
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.segment import Segment
from prephrase_connectors.evaluation.metrics import chrf
from prephrase_proto.launch import connect


def results(sources, languages, **options):
    with connect() as client:
        outcomes = sorted(client.translate_all(sources, languages, Options(**options)))
    return [outcome for _, outcome in outcomes]


def main(name, screener, engine, count="300"):
    rows = random.Random(0).sample(translations(name, "test"), int(count))
    languages = LanguagePair(*rows[0]["lp"].split("-"))
    sources = [Segment(row["source"]) for row in rows]
    edited = [result.edited_source for result in results(sources, languages, engine=screener)]
    plain, carried = (
        [result.translation for result in results(texts, languages, engine=engine, method="none")]
        for texts in (sources, edited)
    )
    bare = [without_frame(new, old.text) or old for new, old in zip(carried, plain, strict=True)]
    scorer = chrf([row["reference"] for row in rows])
    gain = scorer.compare(*(scorer.statistics([t.text for t in texts]) for texts in (plain, bare)))
    print(f"chrF {gain.gain:+.2f} ({gain.low:+.2f} to {gain.high:+.2f}), p = {gain.p:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
