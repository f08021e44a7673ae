"""Print a seeded sample of the source edits that `auto` accepts, to be read for changed meaning.

python benchmarks/accepted.py wmt22.en-de
"""

import difflib
import random
import sys

from data import translations
from transfer import results

from prephrase.languages import LanguagePair
from prephrase.segment import Segment
from prephrase.text import tokens

rows = translations(sys.argv[1], "test")
languages = LanguagePair(*rows[0]["lp"].split("-"))
found = results([Segment(row["source"]) for row in rows], languages, engine="t5-small")
edits = {r["source"]: f.edited_source.text for r, f in zip(rows, found, strict=True) if f.edited}
frames = 0
for source, edited in random.Random(0).sample(sorted(edits.items()), min(200, len(edits))):
    old, new = tokens(source), tokens(edited)
    changes = [
        f"{' '.join(old[max(a - 3, 0) : a])} [{' '.join(old[a:b])} > {' '.join(new[c:d])}] "
        + " ".join(old[b : b + 3])
        for kind, a, b, c, d in difflib.SequenceMatcher(None, old, new, False).get_opcodes()
        if kind != "equal"
    ]
    if source.strip(".") == edited.strip("•-–* .,:;!"):
        frames += 1
    else:
        print(" | ".join(changes))
print(f"{frames} more changed only the punctuation around the segment.")
