"""English words whose loss, gain or swap changes what a sentence claims."""

import regex

_CONTRACTIONS = [
    (regex.compile(pattern, regex.IGNORECASE), full)
    for pattern, full in (
        (r"\b(c)an['’]t\b", r"\1annot"),
        (r"\b(w)on['’]t\b", r"\1ill not"),
        (r"\b(s)han['’]t\b", r"\1hall not"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|must|need)n['’]t\b", r"\1 not"),
        (r"\b(would|could|should|might)n['’]t\b", r"\1 not"),
        (r"\b(I)['’]m\b", r"\1 am"),
        (r"(?<=\w)['’]re\b", " are"),
        (r"(?<=\w)['’]ve\b", " have"),
        (r"(?<=\w)['’]ll\b", " will"),
        (r"\b(let)['’]s\b", r"\1 us"),
        (r"\b(it|he|she|that|there|who|what)['’]s(?= (?:\w+ )?(?:been|got|had)\b)", r"\1 has"),
        # Before a participle, 's may be either "is" or "has".
        (
            r"\b(it|he|she|that|there|here|who|what|where|how)['’]s\b"
            r"(?! (?:\w+ly |just |never |not |already |also )?"
            r"(?:\w+(?:ed|en)|done|gone|made|come|become|won|lost|left|said|told|put)\b)",
            r"\1 is",
        ),
        (r"(?<=\w)['’]d(?= (?:be|like|love|rather|have|prefer|say|need|want)\b)", " would"),
        (r"(?<=\w)['’]d(?= (?:been|better|had|got)\b)", " had"),
    )
]


def expand_contractions(text: str) -> str:
    if "'" in text or "’" in text:
        for pattern, full in _CONTRACTIONS:
            text = pattern.sub(full, text)
    return text


# One meaning a line. An edit may swap the words of one line; each line's count must stay.
_CLASSES = {
    "negation": """
        not, no, cannot, n t, non
        never
        none, neither, nor
        nothing
        nobody
        nowhere
        without
        hardly, barely, scarcely
        rarely, seldom""",
    "modality": """
        can, cannot, able to
        could
        may
        might
        must, have to, has to, need to, needs to
        shall
        should, ought to
        will, going to
        would
        maybe, perhaps, possibly
        probably, likely
        allegedly, reportedly, apparently, supposedly
        please, kindly""",
    "quantifier": """
        all
        every, each
        everyone, everybody
        everything
        any
        anyone, anybody
        anything
        some
        someone, somebody
        something
        several
        many, much, a lot of, lots of, numerous
        most
        few
        both
        only, just, merely, solely, simply
        always
        often, frequently
        sometimes, occasionally
        usually, normally, generally, typically
        almost, nearly
        approximately, roughly, around, about
        also, too, as well
        again
        still, yet
        already
        even
        very, really, extremely, highly
        more
        less, fewer
        least
        other, another, others
        same""",
    "relation": """
        if, whether, in the event that
        unless
        or
        but, however
        although, though, despite, in spite of
        because, due to, owing to
        before, prior to, ahead of
        after, following
        until, till
        since
        during
        when, whenever, once
        while, whilst, whereas
        where
        why
        how
        above, over
        below, under, beneath
        against
        between
        from
        except
        inside, within
        outside, beyond
        left
        right
        north, northern
        south, southern
        east, eastern
        west, western
        up
        down
        off""",
    "person": """
        i, me, my, mine, myself
        we, us, our, ours, ourselves
        you, your, yours, yourself
        he, him, his, himself
        she, her, hers, herself
        they, them, their, theirs, themselves
        it, its, itself""",
    "grammar": """
        was, were, did, had
        the, this, these, those
        a, an""",
    # Models take opposites for near synonyms, since they stand in the same places.
    "opposite": """
        start, starts, started, starting, begin, begins, began, begun, beginning, commence
        stop, stops, stopped, stopping, cease, ceased, halt, halted
        continue, continues, continued, continuing
        fail, fails, failed, failing, failure
        allow, allows, allowed, permit, permits, permitted
        prevent, prevents, prevented, preventing
        avoid, avoids, avoided, avoiding
        unable
        open, opens, opened, opening
        close, closes, closed, closing, shut
        increase, increases, increased, rise, rises, rose, raise, raises, raised
        decrease, decreases, decreased, reduce, reduces, reduced, lower, lowers, lowered
        add, adds, added, adding
        remove, removes, removed, removing
        buy, buys, bought, buying, purchase, purchases, purchased
        sell, sells, sold, selling
        push, pushes, pushed, press, presses, pressed
        pull, pulls, pulled
        win, wins, won
        lose, loses, lost
        high, highs, higher, highest
        low, lows, lowest
        hot, hotter
        warm, warmer
        cold, colder
        early, earlier
        late, later
        maximum, max
        minimum, min
        credit
        debit
        man, men, male
        woman, women, female""",
    "date": """
        today
        tonight
        tomorrow
        yesterday
        now, currently, at the moment, presently, at present
        ago
        last
        next
        morning, a m
        afternoon
        evening
        night""",
}
# Each of these is a class by itself, together with its plural.
_SINGLES = {
    "number": """zero one two three four five six seven eight nine ten eleven twelve thirteen
        fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy
        eighty ninety hundred thousand million billion trillion dozen half quarter twice double
        triple first second third fourth fifth sixth seventh eighth ninth tenth""",
    "unit": """minute hour day week weekend month year decade century daily weekly monthly percent
        degree metre meter kilometre kilometer centimetre centimeter millimetre millimeter mile
        inch foot feet yard gram kilogram milligram ton tonne pound ounce litre liter gallon dollar
        euro cent yen volt watt byte mm cm km kg mg ml lb oz kb mb gb mph""",
    "date": """january february march april june july august september october november december
        monday tuesday wednesday thursday friday saturday sunday spring summer autumn winter""",
}


def _index() -> dict[tuple[str, ...], list[tuple[str, str]]]:
    index: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    for kind, lines in _CLASSES.items():
        for line in lines.strip().splitlines():
            phrases = line.strip().split(", ")
            for phrase in phrases:
                index.setdefault(tuple(phrase.split()), []).append((kind, phrases[0]))
    for kind, words in _SINGLES.items():
        for word in words.split():
            index[word,] = index[f"{word}s",] = [(kind, word)]
    return index


CLASSES_OF_PHRASE = _index()
LONGEST_PHRASE = max(map(len, CLASSES_OF_PHRASE))

# Words that an edit may add or drop, as they carry little meaning of their own.
LIGHT_WORDS = frozenset(
    """that of to in into on onto at by for with as and so then which who
    whom whose is are am be been being was were do does did has have had there s t order""".split()
)
PREPOSITIONS = frozenset("of to in into on onto at by for with as and".split())
NEGATIVE_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "de", "mis", "anti")
