import pytest

from scrapy_srv.evaluation.baselines import Rote, TaggedPage, expected_guess
from scrapy_srv.evaluation.outcomes import checked


def tagged(text, label):
    return TaggedPage(checked({"html": f"<p>{text}</p>", "fields": {"x": label}}, 1))


def test_rote_is_as_sure_as_a_phrase_was_an_instance():
    rote = Rote("x", [tagged("Oak Hall", "Oak Hall"), tagged("Elm, not Oak Hall", "Elm")])
    assert rote.judge(tagged("in OAK hall", "Oak Hall"), 0.5).predictions == [(0.5, 1, 1)]
    assert rote.judge(tagged("Oak Hall or Elm", "Oak Hall"), 0.5).answer == "Elm"
    assert rote.judge(tagged("Elmwood, Oak", "Oak"), 0.5).predictions == []
    assert rote.judge(tagged("Oak Hall or Elm", ["Elm"]), 0.5).answer == ["Elm", "Oak Hall"]


def test_rote_remembers_how_a_number_was_written():
    rote = Rote("x", [tagged("only 19,50 €", 19.5)])
    assert rote.judge(tagged("now 19,50", 19.5), 0.5).perfect


@pytest.mark.parametrize(
    ("label", "expected"),
    [("b c", 1 / 4), ("a", 1 - (3 / 5) ** 2), (["b c", "d"], (1 / 4 + 1 / 5) / 2), (None, None)],
)
def test_guess(label, expected):
    assert expected_guess("x", [tagged("a b c d a", label)]) == pytest.approx(expected)
