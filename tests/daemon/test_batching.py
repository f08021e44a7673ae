import asyncio
import threading

import pytest

from prephrase.errors import EngineError
from prephrase_daemon.batching import Batcher, Pool, Priority


def run(work, items, capacity=100):
    async def main():
        batcher = Batcher(Pool(1), work, capacity)
        calls = (batcher(item, len(item), False) for item in items)
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(main())


def test_calls_of_like_length_share_a_batch_and_equal_ones_are_made_once():
    batches = []

    def work(batch):
        batches.append(batch)
        return [item.upper() for item in batch]

    items = ["aa", "bbbbbbbb", "cc", "aa", "dddddddd"]
    assert run(work, items, capacity=6) == [item.upper() for item in items]
    assert batches[0] == ["aa", "cc"]


@pytest.mark.parametrize(("count", "sizes"), [(8, [4, 4]), (60, [30, 15]), (500, [40, 40])])
def test_a_stretching_queue_shares_its_calls_between_the_workers(count, sizes):
    async def main():
        batcher = Batcher(Pool(2), lambda batch: [len(batch)] * len(batch), 10, stretch=4)
        return await asyncio.gather(*(batcher(item, 1, Priority.FILE) for item in range(count)))

    size_of_batch = asyncio.run(main())
    assert [size_of_batch[0], size_of_batch[sizes[0]]] == sizes


def test_a_model_that_raises_on_one_item_fails_only_that_item():
    answers = run(lambda batch: [1 / len(item) for item in batch], ["a", "", "bb"])
    assert (answers[0], type(answers[1]), answers[2]) == (1, ZeroDivisionError, 0.5)


def test_an_engine_failure_is_not_sent_again():
    batches = []

    def work(batch):
        batches.append(batch)
        raise EngineError("down")

    assert [type(answer) for answer in run(work, ["a", "b"])] == [EngineError] * 2
    assert len(batches) == 1


@pytest.mark.timeout(20)
def test_an_urgent_call_passes_a_busy_pool_and_a_cancelled_one_never_runs():
    release, seen = threading.Event(), []

    def work(batch):
        seen.extend(batch)
        if "slow" in batch:
            release.wait()
        return batch

    async def main():
        batcher = Batcher(Pool(1), work, 1)
        slow, dropped, last = (
            asyncio.ensure_future(batcher(item, 1, False)) for item in ("slow", "dropped", "last")
        )
        while not seen:
            await asyncio.sleep(0.01)
        await batcher("urgent", 1, True)
        dropped.cancel()
        release.set()
        await asyncio.gather(slow, last)

    asyncio.run(main())
    assert seen == ["slow", "urgent", "last"]
