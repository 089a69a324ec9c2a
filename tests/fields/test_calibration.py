"""Confidence on generated sites with coincidences in them, other than those that were fitted."""

from statistics import fmean

import pytest

import scrapy_srv
from scrapy_srv.builtin.recipes.generated.coincidences import PAGES, example


@pytest.fixture(scope="module", params=[1, 3])
def answers(request):
    """Whether each best value is right, and its confidence."""
    found = []
    for site in range(1000, 1030):
        pages = [example(site * PAGES + number) for number in range(PAGES)]
        model = scrapy_srv.train(pages[: request.param])
        for page in pages[request.param :]:
            evidence = model.extract(page["html"], page["url"]).evidence
            found += [
                (own.value == page["fields"][n], own.confidence) for n, own in evidence.items()
            ]
    return found


def test_sure_answers_are_right_and_are_most_answers(answers):
    sure = [right for right, confidence in answers if confidence >= 0.9]
    assert fmean(sure) >= 0.99
    assert len(sure) >= 0.6 * len(answers)


def test_the_confidence_is_the_share_of_right_answers(answers):
    rights, confidences = zip(*answers, strict=True)
    assert fmean(rights) >= 0.95
    assert abs(fmean(rights) - fmean(confidences)) < 0.06
