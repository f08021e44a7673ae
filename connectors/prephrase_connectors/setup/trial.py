"""One sentence through the daemon, to see that an engine works."""

from dataclasses import replace

from prephrase.errors import EngineError
from prephrase.languages import LanguagePair
from prephrase.options import Options
from prephrase.result import Failure
from prephrase.segment import Segment
from prephrase_connectors.progress import progress
from prephrase_proto.launch import connect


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
