"""Tunes the aligner to a parallel corpus, without any gold links."""

import time
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from prephrase.errors import InputError
from prephrase.options import Options
from prephrase.roles import TokenPair
from prephrase_models.aligner import subword_links
from prephrase_models.catalogue import model_for
from prephrase_models.lexicon import Lexicon, pair_keys
from prephrase_models.registry import Models

MIN_PAIRS = 100
_MAX_WORDS = 200
_CHUNK = 64
_WEIGHT = 0.2
_DOUBT = 2.0  # Unseen occurrences added to each subword, so that one link proves little.


def train_lexicon(pairs: Sequence[TokenPair], seconds: float) -> Lexicon:
    """Count the aligner's own links. What it links often, it will link more readily."""
    pairs = [pair for pair in pairs if all(0 < len(side) <= _MAX_WORDS for side in pair)]
    if len(pairs) < MIN_PAIRS:
        raise InputError(
            f"the corpus has {len(pairs)} usable pair(s); it needs {MIN_PAIRS} or more"
        )
    vectors = Models().word_vectors(model_for("aligner", Options()))
    links, occurrences = [], []
    stop = time.monotonic() + seconds
    for start in tqdm(range(0, len(pairs), _CHUNK), "aligning", leave=False, mininterval=2):
        encoded = vectors([side for pair in pairs[start : start + _CHUNK] for side in pair])
        for source, target in zip(encoded[::2], encoded[1::2], strict=True):
            links.append(pair_keys(source.ids, target.ids)[subword_links(source, target, None) > 0])
            occurrences += [source.ids, target.ids]
        if time.monotonic() > stop:
            break
    keys, counts = np.unique(np.concatenate(links), return_counts=True)
    seen = np.bincount(np.concatenate(occurrences)) + _DOUBT
    strength = counts / np.sqrt(seen[keys >> 32] * seen[keys & 0xFFFFFFFF])
    return Lexicon(keys, (_WEIGHT * np.sqrt(strength)).astype(np.float32))
