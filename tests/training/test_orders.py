import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prephrase.words import joined, words
from prephrase_models.patterns import TAGS, training_pairs
from prephrase_models.preorderer import best_order, snapped
from prephrase_models.training.corpus import Gold
from prephrase_models.training.orders import gold_order, order_from
from prephrase_models.training.ribes import ranks, sentence_ribes

_TEXTS = st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=9)


def test_the_papers_example():
    source = words("私は黒い猫が好き", "ja")
    order = order_from([(0, 0), (2, 2), (3, 3), (5, 1)])
    assert [source[index] for index in order] == ["私", "好き", "黒い", "猫"]


def test_gold_links_carry_over_to_other_word_breaks():
    gold = Gold(["彼", "ら", "は", "認", "め", "た"], [(0, 1), (1, 1), (3, 0)])
    assert gold_order(gold, ["彼ら", "は", "認め", "た"]) == [2, 0]


def test_japanese_and_chinese_are_cut_into_words():
    assert words("彼 ら は 認め た 。", "ja") == words("彼らは認めた。", "ja")
    assert words("我们喜欢北京。", "zh") == ("我们", "喜欢", "北京", "。")
    assert joined(["新しい", "Mac", "Pro", "を"], "ja") == "新しいMac Proを"


@given(
    st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=30),
    st.sampled_from(["ja", "zh"]),
)
def test_words_lose_no_character(text, language):
    assert "".join("".join(words(text, language)).split()) == "".join(text.split())


def test_each_pattern_multiplies_the_data_as_in_table_1():
    sizes = [len(training_pairs(pattern, "a b", ["b", "a"], "x")) for pattern in TAGS]
    assert sizes == [1, 1, 1, 2, 4]
    assert training_pairs("concat", "a b", ["b", "a"], "x") == [("a b && b a", "x")]


@given(st.permutations(range(7)))
def test_sure_judgements_give_back_their_order(order):
    places = np.argsort(order)
    assert best_order((places[:, None] < places).astype(np.float32)) == list(order)


@given(_TEXTS, _TEXTS)
def test_no_word_is_invented_or_used_twice(written, source):
    order = snapped(written, source)
    assert order and len(set(order)) == len(order) and set(order) <= set(range(len(source)))


@given(st.permutations("abcdefg"), st.permutations("abcdefgh"), st.integers(2, 8))
def test_ribes_agrees_with_nltk_and_scipy(reference, hypothesis, length):
    from nltk.translate import ribes_score
    from scipy.stats import kendalltau

    hypothesis = hypothesis[:length]
    order = ribes_score.word_rank_alignment(reference, hypothesis)
    assert ranks(reference, hypothesis) == order
    if len(order) > 1:
        # NLTK's own tau counts only pairs within runs of neighbours, unlike the definition.
        tau = (kendalltau(order, range(len(order))).statistic + 1) / 2
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ribes_score, "kendall_tau", lambda *_, **__: tau)
            wanted = ribes_score.sentence_ribes([reference], hypothesis)
        assert sentence_ribes(reference, hypothesis) == pytest.approx(wanted)


def test_ribes_on_the_example_of_isozaki_et_al():
    reference = "he was interested in world history because he read the book".split()
    hypothesis = "he read the book because he was interested in world history".split()
    assert ranks(reference, hypothesis) == [7, 8, 9, 10, 6, 0, 1, 2, 3, 4, 5]
    assert sentence_ribes(reference, hypothesis) == pytest.approx(21 / 55)
