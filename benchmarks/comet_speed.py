"""Prephrase's XCOMET adapter against `model.predict`, on the calls that a targeted search makes.

Each search asks for its baseline's errors, then scores the growing set of its translations.
`predict` runs twice: with the same calls, and with only the translations that it has not seen.
Needs the comet extra. By default the model has XLM-R base's size and random weights.
"""

import argparse
import logging
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import torch
from comet import load_from_checkpoint
from data import translations

from prephrase.languages import LanguagePair
from prephrase.roles import Bitext, CandidateSet
from prephrase_models.convert import prepare
from prephrase_models.devices import Backend, Devices
from prephrase_models.estimators.comet import Comet

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from large_models import tiny

EN_DE = LanguagePair("en", "de")
CANDIDATES = 3


def searches(count):
    for row in translations("wmt22.en-de", "test")[:count]:
        words = row["reference"].split()
        yield row["source"], [" ".join([*words, *words[:extra]]) for extra in range(CANDIDATES + 1)]


def with_predict(model, source, texts, *, resend):
    def predict(some):
        samples = [{"src": source, "mt": text} for text in some]
        return model.predict(
            samples, gpus=int(torch.cuda.is_available()), progress_bar=False
        ).scores

    scores = predict(texts[:1])
    for count in range(2, len(texts) + 1):
        scores = predict(texts[:count]) if resend else scores + predict([texts[count - 1]])
    return scores


def with_prephrase(judge, source, texts):
    judge.detect([Bitext(source, texts[0], EN_DE)])
    sets = (CandidateSet(source, tuple(texts[:count]), EN_DE) for count in range(2, len(texts) + 1))
    return [judge.score([each]) for each in sets][-1][0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a downloaded XCOMET folder")
    parser.add_argument(
        "--tiny", action="store_true", help="3 layers of 32, so only overhead shows"
    )
    parser.add_argument("--searches", type=int, default=10)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    flags = parser.parse_args()
    clock = time.process_time if flags.cpu_time else time.perf_counter
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        sizes = tiny.SMALL_ENCODER if flags.tiny else {}
        folder = flags.model or tiny.comet(Path(scratch, "model"), "xcomet_metric", sizes)
        prepare(folder.absolute(), "", "comet", 0, Path(scratch, "prepared"))
        judge = Devices().load(Backend.TORCH, 0, partial(Comet, Path(scratch, "prepared")))
        model = load_from_checkpoint(folder / "checkpoints" / "model.ckpt")
    sides = {
        "Prephrase": partial(with_prephrase, judge),
        "predict, the same calls": partial(with_predict, model, resend=True),
        "predict, new translations only": partial(with_predict, model, resend=False),
    }
    warm_up, *timed = searches(flags.searches + 1)
    seconds, scores = {}, {}
    for name, run in sides.items():
        run(*warm_up)
        start = clock()
        scores[name] = torch.tensor([run(*search) for search in timed])
        seconds[name] = clock() - start
        ratio, gap = seconds[name] / seconds["Prephrase"], scores[name] - scores["Prephrase"]
        print(
            f"{name}: {seconds[name]:.2f} s, {ratio:.2f}x, scores differ by {gap.abs().max():.1e}"
        )


if __name__ == "__main__":
    main()
