import asyncio

import numpy as np
import pytest

from prephrase.codes import take_apart
from prephrase.roles import Alignment
from prephrase.segment import Segment


async def align_by_spelling(pair):
    source, target = ([token.casefold() for token in side] for side in pair)
    weights = np.array([[a == b for b in target] for a in source], dtype=np.float32)
    return Alignment([], 0.02 + 0.8 * weights.reshape(len(source), len(target)))


async def never_align(pair):
    raise AssertionError("the aligner was not needed")


def _translate(source, engine, align=align_by_spelling):
    async def run():
        layout = take_apart(Segment(source) if isinstance(source, str) else source)
        finished = []
        for piece in layout.pieces:
            output = engine(piece.text)
            output = Segment(output) if isinstance(output, str) else output
            finished.append(await piece.finish(piece.text, output, align or never_align))
        return layout.assemble(finished)

    return asyncio.run(run())


@pytest.fixture(scope="session")
def translate():
    """Run a segment through a function that plays the engine. `align=None` forbids aligning."""
    return _translate
