from core.scripted import Scripted, search
from hypothesis import given
from hypothesis import strategies as st

from prephrase.segment import Segment

SOURCE = "Foxes are quick."
BULLETED = "• Foxes are quick"
CRITICAL = {"quick": 3}


def test_a_frame_that_wins_is_taken_off_the_translation():
    replies = {BULLETED: "• foxes ARE FAST"}
    roles = Scripted(errors=CRITICAL, replies=replies, scores={"foxes are fast.": 1})
    result = search(SOURCE, roles, "auto")
    assert (result.translation.text, result.edited_source.text) == ("Foxes ARE FAST.", BULLETED)


def test_the_plain_translation_stays_unless_beaten_by_the_margin():
    def winner(lead):
        scores = {"foxes are fast.": lead}
        roles = Scripted(errors=CRITICAL, swaps={"quick": "fast"}, scores=scores, margin=1)
        return search(SOURCE, roles, "auto").translation.text

    assert (winner(0.9), winner(1.1)) == ("FOXES ARE QUICK.", "FOXES ARE FAST.")


def test_frames_stop_when_the_first_ones_change_nothing():
    deaf, swayed = Scripted(errors=CRITICAL), Scripted(errors=CRITICAL, replies={BULLETED: "OTHER"})
    assert search(SOURCE, deaf, "auto").engine_calls == 5
    assert search(SOURCE, swayed, "auto").engine_calls == 8


def test_calls_go_to_the_sentences_with_the_worst_errors():
    def calls(level):
        texts = (f"Foxes are quick on day {day}." for day in range(40))
        runs = (search(t, Scripted(errors={"quick": level}), "auto", budget=1.5) for t in texts)
        return sum(result.engine_calls - 1 for result in runs)

    assert 0 < calls(1) < 20 < calls(3)


def test_a_budget_of_one_buys_no_rewrite():
    assert search(SOURCE, Scripted(errors=CRITICAL), "auto", budget=1).engine_calls == 1


def test_each_sentence_of_a_paragraph_gets_its_own_best():
    swaps = {"quick": "fast", "slow": "lazy"}
    scores = {"foxes are fast.": 1, "dogs are lazy.": -1}
    roles = Scripted(errors={"quick": 3, "slow": 3}, swaps=swaps, scores=scores)
    result = search("Foxes are quick.  Dogs are slow.", roles, "auto")
    assert result.translation.text == "FOXES ARE FAST.  DOGS ARE SLOW."
    assert result.edited_source.text == "Foxes are fast.  Dogs are slow."


def test_pre_editing_tries_only_whole_sources_without_frames():
    roles = Scripted(errors=CRITICAL, swaps={"quick": "fast"})
    search("Foxes are quick. Dogs are slow.", roles, "auto", preedit=True)
    assert roles.sent == ["Foxes are quick. Dogs are slow.", "Foxes are fast. Dogs are slow."]


@given(st.lists(st.sampled_from(["quick", "Fox", " ", " ", ". ", "!", "-", "%s", "<b>", "</b>"])))
def test_an_engine_that_echoes_leaves_every_text_as_it_was(parts):
    class Echo(Scripted):
        async def translate(self, source, *, candidate):
            return Segment(source.text)

        async def score(self, candidates):
            return list(range(len(candidates.translations)))

    text = "".join(parts)
    assert search(text, Echo(errors=CRITICAL), "auto").translation == Segment(text)
