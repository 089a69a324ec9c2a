import pytest

from scrapy_srv import Result
from scrapy_srv.errors import ExamplesError
from scrapy_srv.evaluation import score_results
from scrapy_srv.images import ScoredPicture
from scrapy_srv.model.result import Evidence

URL = "https://shop.example/a/lamp"
LONG = " ".join(f"word{number}" for number in range(30))


def page(label, **more):
    return {"url": URL, "html": "", "fields": {"x": label}, **more}


def result(value, confidence=0.9, scored=()):
    item = value if confidence >= 0.5 else [] if isinstance(value, list) else None
    return Result({"x": item}, {"x": confidence}, {"x": Evidence(value, confidence, scored=scored)})


def counts(score):
    return score.right, score.given, score.wanted


@pytest.mark.parametrize(
    ("label", "answer", "expected"),
    [
        ("Desk  lamp", "desk lamp.", (1, 1, 1)),
        ("Desk lamp", "Desk", (0, 1, 1)),
        ("Desk lamp", None, (0, 0, 1)),
        (None, "Desk", (0, 1, 0)),
        (None, None, (0, 0, 0)),
        (0, 0.0, (1, 1, 1)),
        ("1.299,50 €", 1299.5, (1, 1, 1)),
        (2007, "2007", (1, 1, 1)),
        ("007", "7", (0, 1, 1)),
        ("1 March 2024", "2024-03-01", (1, 1, 1)),
        ("2024-01-03", "2024-03-01", (0, 1, 1)),
        ("../b", "https://shop.example/b", (1, 1, 1)),
        (LONG, f"{LONG} more", (1, 1, 1)),
        (["a", "b", "b", "c"], ["c", "A", "a", "d"], (2, 3, 3)),
        ([], ["a"], (0, 1, 0)),
        (
            [{"by": "a", "n": 1}, {"by": "b", "n": None}],
            [{"by": "b"}, {"by": "a", "n": 1}],
            (3, 3, 3),
        ),
        (
            [{"by": "a", "n": 1}, {"by": "b", "n": 2}],
            [{"by": "a", "n": 2}, {"by": "b", "n": 1}],
            (2, 4, 4),
        ),
        ([{"by": "a"}], [{"by": "a"}, {"by": "a"}], (1, 2, 1)),
    ],
)
def test_right_given_and_wanted(label, answer, expected):
    assert counts(score_results([(page(label), result(answer))])["x"]) == expected


def test_other_right_answers_can_be_accepted():
    example = page("5:00 PM", accept={"x": ["5 pm"]})
    assert counts(score_results([(example, result("5 PM"))])["x"]) == (1, 1, 1)


def test_a_blank_label_says_nothing_and_a_missing_result_answers_nothing():
    pairs = [(page(" "), result("a")), (page("a"), None), (page("a"), Result())]
    assert counts(score_results(pairs)["x"]) == (0, 0, 2)


def test_a_malformed_example_is_named():
    with pytest.raises(ExamplesError, match=f'{URL}: "accept" must be a dict'):
        score_results([(page("a", accept=["b"]), None)])


def test_accuracy_and_coverage_are_the_papers():
    answers = [("a", "a", 0.9), ("a", "b", 0.8), (None, "a", 0.7), ("a", "a", 0.3), ("a", "a", 0.2)]
    pairs = [(page(label), result(answer, sure)) for label, answer, sure in answers]
    score = score_results([*pairs, (page("a"), result(None, 0))])["x"]
    assert score.at() == (0.2, 3 / 5, 4 / 5)
    assert score.at(0.2) == (0.9, 1, 1 / 5)
    assert score.at(0.4) == (0.8, 1 / 2, 2 / 5)
    assert score.at(0.9) is None
    assert (score.precision, score.recall, score.f1) == (1 / 3, 1 / 5, 2 / 8)


def test_each_value_of_a_list_is_ranked_by_its_own_confidence():
    scored = (("b", 0.1), ("a", 0.9), ("z", 0.6), ("y", 0.6))
    score = score_results([(page(list("abcd")), result(["a"], scored=scored))])["x"]
    assert score.curve == [(0.9, 1, 1 / 4), (0.6, 1 / 3, 1 / 4), (0.1, 2 / 4, 2 / 4)]


def test_calibration_bins():
    answers = [("a", 1.0), ("b", 0.9), ("a", 0.25)]
    score = score_results((page("a"), result(*answer)) for answer in answers)["x"]
    assert score.calibration() == [(0.25, 1, 1), (0.95, 0.5, 2)]


def test_a_field_that_never_occurs_does_not_raise_the_mean():
    example = page("a") | {"fields": {"x": "a", "never": None}}
    scores = score_results([(example, result("b"))])
    assert (scores["never"].f1, scores.f1) == (1, 0)


def test_a_picture_is_right_by_any_of_its_urls():
    def picture(*names, kept=True, lead=False):
        urls = [f"https://shop.example/{name}.jpg" for name in names]
        return ScoredPicture(
            url=urls[0], score=0.5, kept=kept, lead=lead, caption="", alt="", variants=urls
        )

    pictures = [picture("front", "other", lead=True), picture("logo"), picture("back", kept=False)]
    labels = {"images": ["/other.jpg", "/front.jpg", "/back.jpg", "/gone.jpg"]}
    example = {"url": URL, "html": "", "lead_image": "/other.jpg", **labels}
    scores = score_results([(example, Result(pictures=pictures))])
    assert counts(scores["images"]) == (1, 2, 3)
    assert counts(scores["lead_image"]) == (1, 1, 1)
