import re

import pytest
from scrapy import signals

import scrapy_srv
from scrapy_srv.health.trial import Score
from scrapy_srv.store import Origin
from tests.crawling import product_urls, run_scrapy


def wrong_fields(done, website, *, count_empty=True):
    return {
        name
        for product in website.products
        for name, value in product.fields.items()
        if (given := done.by_url[website.url + product.path][name]) != value
        and (count_empty or given)
    }


def model_labels(store):
    return [it["fields"] for it in store.labels.examples() if it["origin"] == Origin.MODEL]


def test_repair_after_a_redesign_and_rollback(srv, website, nightly, store):
    nightly()
    assert "nothing to repair" in srv("repair").out
    website.redesigned = True
    for product in website.products[::4]:
        product.price += 1
    for product in website.products[::7]:
        product.reviews.append({"by": "late_riser", "stars": 4, "text": "Does the job."})
    broken = wrong_fields(nightly(), website)
    assert "promoted version 2" in srv("repair").out
    assert re.search(r"reviews \d+ of \d+ -> (\d+) of \1", store.versions.history()[-1].reason)
    assert wrong_fields(nightly(), website) == set()
    srv("check")
    truths = [product.fields.items() for product in website.products]
    assert all(any(it.items() <= truth for truth in truths) for it in model_labels(store))
    srv("models", "--rollback")
    assert wrong_fields(nightly(), website) == broken != set()


def test_a_setting_repairs_at_the_end_of_the_run(website, nightly, edit):
    nightly()
    cells = re.compile(r"(<td>.*?</td>)(.*?)(<td>.*?</td>)", re.DOTALL)
    edit(lambda html, _: cells.sub(r"\3\2\1", html, count=1))
    done = nightly({"SRV_REPAIR": True})
    assert wrong_fields(done, website) == {"sku", "maker"}
    assert done.stats_under("srv/repair/") == {"promoted": 1, "unresolved": 0}
    assert wrong_fields(nightly(), website) == set()


@pytest.mark.parametrize("former", ["<s>{} EUR</s>", "<i>Antes {} EUR</i>"])
def test_a_former_price_is_not_learned(srv, website, nightly, store, edit, former):
    nightly()
    website.redesigned = True
    for product in website.products:
        product.old_price, product.price = product.price, product.price - 2

    def show_former(html, product):
        price = former.format(f"{product.old_price:.2f}".replace(".", ","))
        return html.replace("Yours for", f"{price} Yours for")

    edit(show_former)
    nightly()
    assert "left to `scrapy srv label`: price" in srv("repair", status=1).out
    assert not any("price" in labels for labels in model_labels(store))
    done = nightly()
    assert wrong_fields(done, website) <= {"price"}
    assert wrong_fields(done, website, count_empty=False) == set()
    assert store.pages.waiting("drift")


def test_nothing_is_promoted_if_the_values_are_not_on_the_pages(srv, website, nightly, store, edit):
    nightly()
    edit(lambda html, product: re.sub(r"<tr><th>Item number.*", "", html))
    nightly()
    assert "nothing was promoted" in srv("repair", status=1).out
    assert (len(store.versions.all()), model_labels(store)) == (1, [])


def test_a_model_without_labels_is_built_upon(srv, website, nightly, shop_model):
    srv("models", "--add", shop_model, "--store", "bare")
    bare = {"SRV_MODEL": "store:bare"}
    nightly(bare)
    website.redesigned = True
    nightly(bare)
    srv("repair", "--store", "bare")
    assert wrong_fields(nightly(bare), website) == set()
    website.redesigned = False
    assert wrong_fields(nightly(bare), website) == set()


def test_block_pages_are_not_learned_from(srv, website, nightly, store):
    nightly()
    website.blocked = True
    nightly()
    assert "which no model can mend" in srv("repair", status=1).out
    assert len(store.versions.all()) == 1


def test_repair_downloads_what_a_short_run_did_not_see(website, nightly, tmp_path):
    nightly()
    website.redesigned = True
    nightly(start_urls=product_urls(website, 6))
    assert "promoted version 2" in run_scrapy("srv", "repair", cwd=tmp_path).stdout


def test_a_promotion_does_not_disturb_a_running_crawl(website, nightly, store):
    other = store.versions.add(scrapy_srv.load("builtin:images"), reason="other")
    promote = {signals.item_scraped: lambda: store.versions.promote(other, reason="meanwhile")}
    assert wrong_fields(nightly(listeners=promote), website) == set()
    assert store.versions.current().number == other


@pytest.mark.parametrize(
    ("candidate", "current", "worse"),
    [
        (Score(right=40), Score(silent=40), False),
        (Score(right=39, wrong=1), Score(silent=40), False),
        (Score(right=30, wrong=10), Score(silent=40), True),
        (Score(right=39, silent=1), Score(right=40), True),
        (Score(right=2, guessed=38), Score(silent=2), True),
    ],
)
def test_what_counts_as_worse(candidate, current, worse):
    assert candidate.is_worse_than(current, broken=True) == worse


def test_memory_overrules_the_current_model_only_in_a_broken_field():
    candidate, current = Score(right=40, overruled=2), Score(right=38, wrong=2)
    assert candidate.is_worse_than(current)
    assert not candidate.is_worse_than(current, broken=True)
