"""Does `train align` help? Tunes on Kyoto's training part, and tests on the KFTT gold links.

python benchmarks/lexicon.py [MINUTES]
"""

import os
import sys
import tempfile

from data import DATA, read
from roles import error_rate, through

from prephrase_connectors.cli import main

rows = read(DATA / "align" / "kftt.ja-en.jsonl")
rows = rows[len(rows) // 2 :]
print(f"untuned: AER {error_rate(through('align', rows), 'links'):.1f}")
with tempfile.TemporaryDirectory() as folder:
    corpus = str(DATA / "parallel" / "kyoto.ja-en.train.jsonl.gz")
    flags = ["--from", "ja", "--to", "en", "--minutes", (sys.argv[1:] or ["2"])[0]]
    main(["train", "align", "--corpus", corpus, "-o", folder, *flags])
    os.environ["PREPHRASE_MODELS_ALIGNER"] = folder
    print(f"tuned: AER {error_rate(through('align', rows), 'links'):.1f}")
