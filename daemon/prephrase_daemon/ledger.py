"""What has been spent, and what may be. It is on disk, so it holds across restarts and daemons."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from sqlite3 import Connection
from typing import NamedTuple

from prephrase.errors import OutOfBudgetError
from prephrase_daemon.database import STORAGE_ERRORS, Database
from prephrase_proto.home import home

_FORMAT_VERSION = 1
_SCHEMA = """
create table if not exists days (day text, engine text, sent integer, primary key (day, engine));
create table if not exists purses (name blob primary key, credit real, day text);
create table if not exists earners (purse blob, key blob, day text, primary key (purse, key));
create index if not exists by_day on earners (day)
"""
_KEPT = timedelta(days=90)
_SHARE_FOR_REWRITES = 0.8  # The rest of a day's cap is kept for plain translations.


@dataclass(eq=False)
class Account:
    """The limits that one job spends under."""

    engine: str
    daily_cap: int | None
    budget: float | None
    purse: bytes  # Jobs with the same settings pool their credit here.
    own_credit: float  # A file stays within its own budget too; infinite for single segments.


class Charge(NamedTuple):
    account: Account
    key: bytes  # Of the engine's reply.
    characters: int
    candidate: bool


def _today() -> str:
    return date.today().isoformat()


def _add_sent(connection: Connection, charge: Charge, characters: int) -> None:
    if charge.account.daily_cap is not None:
        connection.execute(
            "insert into days values (:day, :engine, max(:n, 0)) "
            "on conflict (day, engine) do update set sent = max(sent + :n, 0)",
            {"day": _today(), "engine": charge.account.engine, "n": characters},
        )


def _add_credit(connection: Connection, charge: Charge, credit: float) -> None:
    connection.execute(
        "insert into purses values (:name, :credit, :day) "
        "on conflict (name) do update set credit = credit + :credit, day = :day",
        {"name": charge.account.purse, "credit": credit, "day": _today()},
    )


def _take(connection: Connection, charge: Charge, characters: int) -> None:
    """Count characters as sent; a negative number gives them back."""
    _add_sent(connection, charge, characters)
    if charge.candidate and charge.account.budget is not None:
        _add_credit(connection, charge, -characters)
        charge.account.own_credit -= characters


def _sent_today(connection: Connection) -> dict[str, int]:
    return dict(connection.execute("select engine, sent from days where day = ?", (_today(),)))


def _refusal(connection: Connection, charge: Charge) -> OutOfBudgetError | None:
    account = charge.account
    if account.daily_cap is not None:
        cap = account.daily_cap * (_SHARE_FOR_REWRITES if charge.candidate else 1)
        if _sent_today(connection).get(account.engine, 0) + charge.characters > cap:
            return OutOfBudgetError(
                f"the daily cap of {account.daily_cap:,} characters for {account.engine} is "
                "reached; go on tomorrow, or raise it with --daily-cap"
            )
    if charge.candidate and account.budget is not None:
        query = "select credit from purses where name = ?"
        (credit,) = connection.execute(query, (account.purse,)).fetchone() or (0,)
        if charge.characters > min(credit, account.own_credit):
            return OutOfBudgetError("the budget is spent")
    return None


def _is_limited(charge: Charge) -> bool:
    account = charge.account
    return account.daily_cap is not None or (charge.candidate and account.budget is not None)


class Ledger:
    """Every method blocks, so none may be called on the event loop."""

    def __init__(self) -> None:
        self._database = Database(home() / "spending.sqlite", _FORMAT_VERSION, _SCHEMA)

    def reserve(self, charges: Sequence[Charge]) -> list[OutOfBudgetError | None]:
        """Count each charge before it is sent, or refuse it. One reply is charged only once."""

        def reserve_each(connection: Connection) -> list[OutOfBudgetError | None]:
            connection.execute("begin immediate")
            refusals: list[OutOfBudgetError | None] = []
            granted: set[bytes] = set()
            for charge in charges:
                refusal = None if charge.key in granted else _refusal(connection, charge)
                if not refusal and charge.key not in granted:
                    granted.add(charge.key)
                    _take(connection, charge, charge.characters)
                refusals.append(refusal)
            return refusals

        if not any(map(_is_limited, charges)):
            return [None] * len(charges)
        try:
            return self._database.run(reserve_each)
        except STORAGE_ERRORS:
            refusal = OutOfBudgetError(
                f"spending cannot be recorded in {self._database.path}; is the disk full?"
            )
            return [refusal if _is_limited(charge) else None for charge in charges]

    def settle(self, unsent: Sequence[Charge], answered: Sequence[tuple[Charge, bool]]) -> None:
        """Give back what was not sent, and let plain translations, bought or not, earn credit."""
        unsent = [charge for charge in unsent if _is_limited(charge)]
        earners = [
            (charge, (charge.account.budget - 1) * charge.characters, bought)
            for charge, bought in answered
            if not charge.candidate and charge.account.budget is not None
        ]

        def settle_each(connection: Connection) -> None:
            connection.execute("begin immediate")
            for charge in unsent:
                _take(connection, charge, -charge.characters)
            for charge, credit, bought in earners:
                charge.account.own_credit += credit
                # A text earns once, or each run of a file would buy more rewrites.
                row = (charge.account.purse, charge.key, _today())
                insert = connection.execute("insert or ignore into earners values (?, ?, ?)", row)
                if insert.rowcount or bought:
                    _add_credit(connection, charge, credit)
            too_old = (date.today() - _KEPT).isoformat()
            for table in ("days", "purses", "earners"):
                connection.execute(f"delete from {table} where day < ?", (too_old,))

        if unsent or earners:
            with suppress(*STORAGE_ERRORS):  # Then less is spent than might have been.
                self._database.run(settle_each)

    def sent_today(self) -> dict[str, int]:
        with suppress(*STORAGE_ERRORS):
            if self._database.path.exists():
                return self._database.run(_sent_today)
        return {}
