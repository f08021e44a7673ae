"""Calibrates the acceptance margin of a full-size estimator."""

import time
from collections.abc import Sequence

from tqdm import tqdm

from prephrase.errors import InputError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.roles import CandidateSet
from prephrase_models.registry import Models
from prephrase_models.training.selector import MIN_SOURCES, Comparison, calibrate_margin

_AT_ONCE = 10
_ANY = LanguagePair("und", "und")  # These estimators are not told the languages.


def train_margin(comparisons: Sequence[Comparison], options: Options, seconds: float) -> float:
    items = [item for item in comparisons if len(set(item.qualities)) > 1]
    if len(items) < MIN_SOURCES:
        raise InputError(
            f"only {len(items)} source(s) have translations of differing quality; "
            f"the margin needs {MIN_SOURCES} or more"
        )
    models = Models()
    models.devices.most_megabytes = options.gpu_megabytes
    estimator = models.estimator(options)
    scores: list[list[float]] = []
    stop = time.monotonic() + seconds
    for start in tqdm(range(0, len(items), _AT_ONCE), "scoring", leave=False, delay=2):
        chunk = items[start : start + _AT_ONCE]
        scores += estimator.score([CandidateSet(i.source, (*i.translations,), _ANY) for i in chunk])
        if len(scores) >= MIN_SOURCES and time.monotonic() > stop:
            break
    return calibrate_margin(items[: len(scores)], scores)
