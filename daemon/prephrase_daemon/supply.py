"""The only way to an engine: from the cache if possible, else within the limits, and only once."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from prephrase.errors import (
    InputError,
    PrephraseError,
    SetupError,
    SuspectSegmentError,
    UnsentError,
)
from prephrase.guards.translation import runs_away
from prephrase.languages import LanguagePair
from prephrase.roles import Engine
from prephrase.segment import Segment
from prephrase_daemon.batching import answer_each
from prephrase_daemon.cache import Cache, Entry, Kind
from prephrase_daemon.ledger import Charge, Ledger
from prephrase_daemon.programs import Program
from prephrase_models.engines import EngineChoice
from prephrase_models.engines.faults import is_wanted
from prephrase_proto import convert
from prephrase_proto.v1 import prephrase_pb2 as pb

_COST_NOTHING = (UnsentError, SuspectSegmentError, SetupError, InputError)


@dataclass(eq=False)
class Meter:
    """The characters sent for one segment, and whether more should be."""

    characters: int = 0
    is_abandoned: bool = False  # Its search was cancelled.


class Order(NamedTuple):
    source: Segment
    charge: Charge
    cached: bool  # Whether the cache may be used.
    meter: Meter


def is_usable(source: Segment, reply: Segment) -> bool:
    return bool(reply.text.strip()) and not runs_away(source.text, reply.text)


class Supply:
    """`fill` runs on worker threads, so a reply is stored even if its caller has gone."""

    def __init__(
        self,
        choice: EngineChoice,
        engine: Engine,
        languages: LanguagePair,
        cache: Cache,
        ledger: Ledger,
    ) -> None:
        self._choice, self._cache, self._ledger = choice, cache, ledger

        def translate(batch: list[Segment]) -> list[Segment]:
            return engine.translate(batch, languages)

        is_program = not (choice.runs_here or choice.service)
        self._answer: Callable[[list[Segment]], list[Segment | Exception]] = (
            Program(translate, paid=choice.paid).answer
            if is_program
            else partial(answer_each, translate)
        )
        self._must_finish = is_program and choice.paid  # Stopping it would waste what it has paid.
        self._in_flight: set[bytes] = set()
        self._landed = threading.Condition()

    def fill(self, orders: list[Order]) -> list[Segment | Exception]:
        keys = {order.charge.key for order in orders if self._choice.paid}
        with self._landed:
            # What another thread is buying now will soon be in the cache.
            self._landed.wait_for(lambda: keys.isdisjoint(self._in_flight))
            self._in_flight |= keys
        try:
            answers = self._fill(orders)
        except Exception as error:
            if not self._choice.paid:
                raise
            answers = dict.fromkeys(orders, error)  # Or the batcher would buy each half again.
        finally:
            with self._landed:
                self._in_flight -= keys
                self._landed.notify_all()
        return [answers[order] for order in orders]

    def _fill(self, orders: list[Order]) -> dict[Order, Segment | Exception]:
        answers: dict[Order, Segment | Exception] = {}
        if readers := [order for order in orders if order.cached]:
            values = self._cache.read([order.charge.key for order in readers])
            for order, value in zip(readers, values, strict=True):
                if value:
                    answers[order] = convert.segment_from(pb.Segment.FromString(value))

        missing = [order for order in orders if order not in answers]
        wanted: dict[bytes, list[Order]] = {}  # The first order for each reply pays.
        refusals = self._ledger.reserve([order.charge for order in missing])
        for order, refusal in zip(missing, refusals, strict=True):
            if refusal:
                answers[order] = refusal
            else:
                wanted.setdefault(order.charge.key, []).append(order)

        groups = list(wanted.values())
        for request in self._choice.requests([payer.source for payer, *_ in groups]):
            part = groups[request]
            for group, reply in zip(part, self._buy(part), strict=True):
                answers |= dict.fromkeys(group, reply)

        payers = {payer for payer, *_ in groups}
        unsent = {payer for payer in payers if isinstance(answers[payer], _COST_NOTHING)}
        for payer in payers - unsent:
            payer.meter.characters += payer.charge.characters
        self._ledger.settle(
            [payer.charge for payer in unsent],
            [(o.charge, o in payers) for o in orders if isinstance(answers[o], Segment)],
        )
        return answers

    def _buy(self, groups: Sequence[list[Order]]) -> list[Segment | Exception]:
        meters = [order.meter for group in groups for order in group]
        asking = is_wanted.set(lambda: self._must_finish or not all(m.is_abandoned for m in meters))
        try:
            replies = self._answer([payer.source for payer, *_ in groups])
        except PrephraseError as error:  # It still needs settling in the ledger.
            replies = [error] * len(groups)
        finally:
            is_wanted.reset(asking)
        self._cache.write(
            [
                Entry(key, Kind.REPLY, convert.segment_message(reply).SerializeToString())
                for group, reply in zip(groups, replies, strict=True)
                for key in {order.charge.key for order in group if order.cached}
                if isinstance(reply, Segment) and is_usable(group[0].source, reply)
            ]
        )
        return replies
