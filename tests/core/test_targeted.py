"""The search order of Algorithm 1."""

import pytest
from core.scripted import Scripted, search

from prephrase.languages import LanguagePair
from prephrase.options import Term
from prephrase.segment import Segment

SOURCE = "quick brown foxes"
ERRORS = {"quick": 1, "brown": 3, "foxes": 2}
SWAPS = {"quick": "fast", "brown": "tawny", "foxes": "vixens"}


def scripted(scores=(), **changes):
    return Scripted(**{"errors": ERRORS, "swaps": SWAPS, "scores": scores, **changes})


def test_without_errors_nothing_is_edited():
    roles = scripted(errors={})
    result = search(SOURCE, roles)
    assert (roles.sent, roles.asked, result.edited) == ([SOURCE], [], False)


def test_rejected_edits_go_on_to_the_next_severest_error_and_then_stop():
    roles = scripted({SOURCE: 1})
    result = search(SOURCE, roles)
    assert roles.asked == [(SOURCE, "brown"), (SOURCE, "foxes"), (SOURCE, "quick")]
    assert (result.translation.text, result.engine_calls) == (SOURCE.upper(), 4)


def test_an_accepted_edit_is_edited_further_before_backtracking():
    roles = scripted({"quick tawny foxes": 1, "quick brown vixens": 2})
    result = search(SOURCE, roles, iterations=9)
    assert roles.asked == [
        (SOURCE, "brown"),  # Accepted.
        ("quick tawny foxes", "foxes"),
        ("quick tawny foxes", "quick"),
        (SOURCE, "foxes"),  # Backtracked, and accepted.
        ("quick brown vixens", "brown"),
        ("quick brown vixens", "quick"),
        (SOURCE, "quick"),
    ]
    assert result.edited_source.text == "quick brown vixens"
    assert (result.baseline.text, result.estimate) == (SOURCE.upper(), 2)


def test_candidates_are_scored_against_the_original_source():
    roles = scripted({"quick tawny foxes": 1, "quick tawny vixens": 2})
    assert search(SOURCE, roles).translation.text == "QUICK TAWNY VIXENS"
    assert roles.judged_against == {SOURCE}


def test_a_tie_keeps_the_incumbent():
    assert not search(SOURCE, scripted()).edited


@pytest.mark.parametrize("iterations", [0, 1, 2, 5])
def test_iterations_count_edits(iterations):
    roles = scripted({"quick tawny foxes": 1, "quick brown vixens": 2})
    search(SOURCE, roles, iterations=iterations)
    assert len(roles.asked) == iterations


def test_a_spent_budget_ends_the_search_with_the_best_so_far():
    roles = scripted({"quick tawny foxes": 1, "quick tawny vixens": 2}, calls=2)
    assert search(SOURCE, roles).translation.text == "QUICK TAWNY FOXES"


@pytest.mark.parametrize("output", ["brown", "<extra_id_0>", "not tawny", "2 tawny", ""])
def test_an_irregular_or_unsafe_edit_never_reaches_the_engine(output):
    roles = scripted(swaps={"brown": output})
    search(SOURCE, roles)
    assert roles.sent == [SOURCE]


def test_untargeted_paraphrases_the_last_paraphrase():
    roles = scripted({"fast tawny foxes": 1})
    result = search(SOURCE, roles, "untargeted")
    assert roles.sent == [SOURCE, "fast brown foxes", "fast tawny foxes", "fast tawny vixens"]
    assert result.edited_source.text == "fast tawny foxes"


def test_word_substitution_changes_one_word_of_the_original():
    roles = scripted({"quick tawny foxes": 1})
    result = search(SOURCE, roles, "word-sub", iterations=2)
    assert roles.sent == [SOURCE, "fast brown foxes", "quick tawny foxes"]
    assert result.edited_source.text == "quick tawny foxes"


def test_a_glossary_term_is_never_rewritten_and_its_target_is_preferred():
    roles = scripted({SOURCE: 9}, replies={"fast brown foxes": "SCHNELLE BRAUNE FÜCHSE"})
    result = search(SOURCE, roles, glossary=(Term("Brown", ("braun",)),))
    assert all("brown" in text for text in roles.sent)
    assert (result.translation.text, result.missing_terms) == ("SCHNELLE BRAUNE FÜCHSE", ())
    assert search(SOURCE, scripted(), glossary=(Term("fox", ("Fuchs",)),)).missing_terms == ("fox",)


def test_a_length_limit_outranks_the_score():
    roles = scripted({"quick brown vixens": 9, "fast brown foxes": -1})
    assert search(Segment(SOURCE, max_length=16), roles).translation.text == "FAST BROWN FOXES"


def test_a_language_whose_edits_cannot_be_checked_is_not_edited():
    roles = scripted({"quick tawny foxes": 1})
    roles.languages = LanguagePair("fi", "de")
    result = search(SOURCE, roles)
    assert roles.sent == [SOURCE] and "cannot be checked" in result.notes[0]
