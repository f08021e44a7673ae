"""Make the heads that ship, from data whose terms allow commercial use.

    python benchmarks/train_selector.py

NTREX (CC BY-SA 4.0), EUR-Lex (CC BY 4.0) and Bio MQM (Apache-2.0); only their tuning parts.
"""

from data import DATA, read, translations

from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.segment import Segment
from prephrase_connectors.formats.document import Pair, Reading
from prephrase_connectors.jobs import Plan
from prephrase_connectors.json_lines import Record
from prephrase_connectors.selector_examples import from_judgements, from_search
from prephrase_models.heads import SHIPPED
from prephrase_models.training.selector import Examples, train_heads

CREDIT = (
    "NTREX (Federmann, Kocmi and Xin 2022; CC BY-SA 4.0), "
    "EUR-Lex (Hanneman and Dinu 2020; European Commission; CC BY 4.0), "
    "Bio MQM (Zouhar et al. 2024; Apache-2.0)"
)
EVERY_EDIT = 12.0  # A budget so ample that the old heads hardly shape the examples.
JUDGED_SOURCES = 40  # For each pair. With more, the heads suit abstracts and little else.


def bio_rows(pair):
    return read(DATA / "qe" / f"bio-mqm.{pair}.train.jsonl.gz")


def bio_references(pair):
    rows = (row for row in bio_rows(pair) if row["system"].lower().startswith("ref"))
    return [{**row, "reference": row["translation"]} for row in rows]


def searched(rows, engine):
    pairs = [
        Pair(Segment(row["source"]), Segment(row["reference"]), LanguagePair(*row["lp"].split("-")))
        for row in rows
    ]
    plan = Plan(Options(engine=engine, budget=EVERY_EDIT), Reading())
    return from_search(pairs, plan, seconds=3600)


def judged(pair):
    rows = bio_rows(pair)
    sources = list(dict.fromkeys(row["source"] for row in rows))
    chosen = set(sources[:: len(sources) // JUDGED_SOURCES])
    return from_judgements(Record(row["id"], row) for row in rows if row["source"] in chosen)


def main():
    searches = [
        searched(translations("ntrex.en-fr", "tune"), "t5-small"),
        searched(translations("ntrex.en-es", "tune")[::2], "apertium"),
        searched(translations("eurlex-xliff.en-de", "tune")[::4], "t5-small"),
        searched(bio_references("en-de"), "t5-small"),
    ]
    # People's rankings of strong systems made the selector worse, so only their spans are used.
    marked = [*searches, *map(judged, ("en-de", "en-es", "en-zh", "zh-en"))]
    examples = Examples(
        [item for part in searches for item in part.comparisons],
        [item for part in marked for item in part.marked],
    )
    SHIPPED.write_bytes(train_heads(examples, CREDIT).to_bytes())


if __name__ == "__main__":
    main()
