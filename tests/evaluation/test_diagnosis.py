import pytest

from scrapy_srv.evaluation.diagnosis import kind_of
from scrapy_srv.evaluation.outcomes import judge_field
from scrapy_srv.schema.spec import as_list


def judged(label, answer, guess=None, exact=False):
    example = {"url": "http://a.example/", "fields": {"f": label}, "accept": {}}
    scored = [(it, 0.9) for it in as_list(guess or answer)]
    return judge_field(example, "f", answer, scored, exact=exact)


@pytest.mark.parametrize(
    ("label", "answer", "guess", "kind"),
    [
        ("Oak stool", "Lamp", None, "wrong"),
        (19.5, 9.5, None, "wrong"),
        (None, "Lamp", None, "spurious"),
        ("Lamp", None, "Stool", "missing"),
        ("Lamp", None, "Lamp", "unsure"),
        ("Oak stool", "Oak", None, "too_little"),
        ("Oak", "By Oak", None, "too_much"),
        (["a", "b"], ["a"], None, "too_little"),
        (["a"], ["a", "b"], None, "too_much"),
        (["a", "b"], ["a", "c"], None, "wrong"),
        ({"Colour": "Red", "Legs": "3"}, {"Colour": "Red"}, None, "too_little"),
    ],
)
def test_each_kind_of_error(label, answer, guess, kind):
    assert kind_of(judged(label, answer, guess)) == kind


@pytest.mark.parametrize(
    ("label", "answer"),
    [
        ("Oak stool", "oak stool."),
        ("word " * 30 + "end", "word " * 30 + "ends"),
        (["a", "b"], ["b", "a"]),
        ([{"n": 1}, {"n": 2}], [{"n": 2}, {"n": 1}]),
    ],
)
def test_exact_minds_spelling_and_order(label, answer):
    assert judged(label, answer).perfect and judged(label, label, exact=True).perfect
    error = judged(label, answer, exact=True)
    assert (error.perfect, kind_of(error)) == (False, "inexact")


def test_exact_counts_repeats_and_still_reads_a_number_in_text():
    assert judged(["a", "b", "a"], ["a", "b", "a"], exact=True).right == 3
    assert not judged(["a", "a"], ["a"], exact=True).perfect
    assert judged("19.50", 19.5, exact=True).perfect
