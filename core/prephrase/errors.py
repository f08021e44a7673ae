"""Failures whose message is fit to show to a user. Messages never hold segment text or keys."""


class PrephraseError(Exception):
    """The base of every expected failure."""


class UsageError(PrephraseError):
    """An option or setting is wrong, such as an unknown engine."""


class InputError(PrephraseError):
    """A file or segment is malformed or past a limit."""


class SetupError(PrephraseError):
    """The job cannot run as set up: a missing model, program, key or language pair."""


class EngineError(PrephraseError):
    """The MT engine gave no usable translation."""


class SuspectSegmentError(EngineError):
    """One segment may have spoilt its batch, and trying the others again costs nothing."""


class UnsentError(EngineError):
    """The engine was not reached, or turned the request away, so it charged nothing."""


class DaemonError(PrephraseError):
    """The daemon cannot be started or reached."""


class OutOfBudgetError(PrephraseError):
    """No more may be spent on the engine."""
