import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.errors import ExamplesError
from scrapy_srv.evaluation import per_site_splits, random_splits, site_splits


def pages(sites):
    return [{"url": f"https://{site}.example/{n}", "html": ""} for n, site in enumerate(sites)]


@given(st.text("abcdef", min_size=2).filter(lambda it: len(set(it)) > 1), st.integers(2, 8))
def test_no_site_is_on_both_sides_and_each_page_is_tested_once(sites, folds):
    splits = site_splits(pages(sites), folds=folds).splits
    assert sorted(n for split in splits for n in split.tested) == list(range(len(sites)))
    for taught, tested in splits:
        assert not {sites[n] for n in taught} & {sites[n] for n in tested}
        assert len(taught) + len(tested) == len(sites)


def test_the_site_key_outranks_the_host():
    examples = [page | {"site": "one"} for page in pages("ab")]
    with pytest.raises(ExamplesError, match="takes two sites"):
        site_splits(examples)


def test_random_splits_are_halves_that_follow_the_seed():
    examples = pages("a" * 10)
    splits = random_splits(examples).splits
    assert [(len(taught), sorted(taught + tested)) for taught, tested in splits] == [
        (5, list(range(10)))
    ] * 5
    assert len({tuple(split.tested) for split in splits}) > 1
    assert splits == random_splits(examples).splits != random_splits(examples, seed=1).splits


def test_a_few_pages_a_site_says_which_sites_are_too_small():
    plan = per_site_splits(pages("aaabbcccc"), teach=2)
    assert [sorted(taught + tested) for taught, tested in plan.splits] == [[0, 1, 2], [5, 6, 7, 8]]
    assert "1 more had too few pages" in plan.method


@pytest.mark.parametrize("split", [random_splits, per_site_splits])
def test_some_page_must_be_left_to_test_on(split):
    with pytest.raises(ExamplesError, match="to test on"):
        split(pages("aaa"), teach=3)
