"""One sentence through the daemon, to see that an engine works."""

from dataclasses import replace

from prephrase.errors import EngineError
from prephrase.languages import LanguagePair, standard_tag
from prephrase.options import Options
from prephrase.result import Failure
from prephrase.segment import Segment
from prephrase_connectors.progress import progress
from prephrase_proto.launch import connect

_USUAL = (LanguagePair("en", "de"), LanguagePair("de", "en"))


def trial_languages(source: str, target: str, pairs: list[LanguagePair] | None) -> LanguagePair:
    """The user's pair, completed from the engine's own; English to German where that fits."""
    source, target = (code and standard_tag(code) for code in (source, target))
    offered = [pair.primary() for pair in pairs or ()]
    preferred = sorted(offered, key=lambda pair: (pair != _USUAL[0], pair.source != "en"))
    for pair in [*preferred, *_USUAL]:
        wanted = LanguagePair(source or pair.source, target or pair.target)
        if wanted.primary() == pair:
            return wanted
    return LanguagePair(source or "en", target or "en")


def try_translation(options: Options, languages: LanguagePair) -> str:
    """Give the sentence and its translation. A cached answer would prove nothing."""
    is_english = languages.primary().source == "en"
    text = "The printer is not responding." if is_english else "Test 1, 2, 3."
    options = replace(options, cache=False)
    with connect() as client, progress(client, "Trial", 1):
        [(_, outcome)] = client.translate_all([Segment(text)], languages, options)
    if isinstance(outcome, Failure):
        raise EngineError(outcome.message)
    return f"{text} → {outcome.translation.text}"
