import pytest
import sacrebleu

from prephrase_connectors.evaluation.metrics import scorers


@pytest.mark.parametrize(
    ("language", "tokenize", "references", "texts"),
    [
        ("de", "13a", ["Der Hund schläft im Garten."], ["Der Hund schläft im Haus."]),
        ("ja-JP", "ja-mecab", ["犬は庭で寝ています。"], ["犬は家で寝ています。"]),
        ("zh", "zh", ["狗在花园里睡觉。"], ["狗在花园里玩。"]),
    ],
)
def test_scores_equal_sacrebleus_and_the_bootstrap_is_paired(language, tokenize, references, texts):
    chrf, bleu, *_ = scorers(["source"] * 40, references * 40, language, print)
    worse, perfect = chrf.statistics(texts * 40), chrf.statistics(references * 40)
    gain = chrf.compare(perfect, worse)
    assert gain.score == pytest.approx(sacrebleu.corpus_chrf(texts, [references]).score)
    assert gain.high < 0 and gain.p < 0.01
    assert chrf.compare(worse, worse).p == 1
    expected = sacrebleu.corpus_bleu(texts * 40, [references * 40], tokenize=tokenize).score
    assert bleu.score(bleu.statistics(texts * 40).sum(0)) == pytest.approx(expected)
