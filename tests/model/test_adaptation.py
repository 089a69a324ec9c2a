"""Adapting to a site from its unlabelled pages."""

import pytest

import scrapy_srv
from tests.fields.sites import PLANTS, framed, plant_examples, redesigned_plant_page

SITE = "https://other.example/"


def unlabelled(plants):
    return [{"url": f"{SITE}{n}", "html": redesigned_plant_page(p)} for n, p in enumerate(plants)]


@pytest.fixture(scope="module")
def general():
    return scrapy_srv.train(plant_examples(8))


@pytest.fixture(scope="module")
def adapted(general):
    return scrapy_srv.Model.loads(scrapy_srv.train(unlabelled(PLANTS), base=general).dumps())


def test_a_site_s_rules_read_values_unlike_any_taught_one(general, adapted):
    plant = {"name": "F1 'Zebra' 2000", "price": "£1,204", "height": "knee high", "family": "?x"}
    page = redesigned_plant_page(plant)
    assert adapted.extract(page, SITE).item == plant
    assert general.extract(page, SITE).item != plant


def test_repeating_an_answer_makes_it_no_surer(general, adapted):
    results = [general.extract(own["html"], own["url"]) for own in unlabelled(PLANTS)]
    for own in unlabelled(PLANTS):
        for name, confidence in adapted.extract(own["html"], own["url"]).confidence.items():
            assert 0 < confidence <= max(result.confidence[name] for result in results)


def test_other_sites_and_other_layouts_are_answered_as_before(general, adapted):
    pages = [(redesigned_plant_page(PLANTS[0]), "https://third.example/"), (framed("Log in"), SITE)]
    for page in pages:
        assert adapted.extract(*page) == general.extract(*page)


def test_too_few_pages_teach_nothing(general):
    with pytest.raises(scrapy_srv.SrvError, match="no example has a value"):
        scrapy_srv.train(unlabelled(PLANTS[:2]), base=general)
