import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.collecting.scope import Scope
from scrapy_srv.model.result import Result
from scrapy_srv.navigation.duplicates import SeenItems
from scrapy_srv.navigation.links import links_of
from scrapy_srv.navigation.navigator import Navigator
from scrapy_srv.navigation.roles import Role, actions_in, address_of
from scrapy_srv.page import Page
from tests.navigation.shops import TRAPS, Shop
from tests.navigation.simulation import SITE, simulate
from tests.servers import Reply


def item(name, more=""):
    return f'<title>{name}</title><h1>{name}</h1><p class="price">1</p>{more}'


def links(*paths):
    return "<p>" + "".join(f'<a href="{path}">Look</a>' for path in paths) + "</p>"


@pytest.mark.parametrize("seed", range(8))
def test_every_item_of_a_shop_with_all_traps_comes_once_and_cheaply(seed):
    run = simulate(shop := Shop(seed, size=200, traps=set(TRAPS)))
    assert sorted(run.names) == sorted(it.name for it in shop.products)
    assert run.cost <= 1.5
    assert not [it for it in run.paths if it.startswith(("/cart", "/login", "/acc", "/?add"))]


def test_items_far_below_pages_that_have_none():
    routes = {f"/{'a/' * n}": links(f"/{'a/' * (n + 1)}", "/x") for n in range(12)}
    assert simulate(routes | {"/" + "a/" * 12: item("Deep")}).names == ["Deep"]


def test_filters_are_followed_where_only_they_show_items():
    routes = {"/": links("/all"), "/all": links(*(f"/all?brand={n}" for n in range(30)))}
    routes |= {f"/all?brand={n}": links(f"/p/{n}") for n in range(30)}
    assert len(simulate(routes | {f"/p/{n}": item(n) for n in range(30)}).names) == 30


@pytest.mark.parametrize("status", [404, 503])
def test_a_run_of_failures_does_not_end_the_crawl(status):
    routes = {f"/p/{n}": Reply(status=status) if 20 < n <= 120 else item(n) for n in range(400)}
    assert len(simulate(routes | {"/": links(*routes)}).names) == 300


def test_a_wrong_canonical_link_loses_nothing():
    routes = {f"/view?id={n}": item(n, '<link rel="canonical" href="/view">') for n in range(40)}
    assert len(simulate(routes | {"/": links(*routes)}).names) == 40


def test_a_site_without_items_and_without_end_is_given_up():
    class Endless:
        def get(self, path, missing):
            return links(f"{path}a", f"{path}b")

    assert len(simulate(Endless()).paths) < 600


def test_items_outside_allow_lead_the_way_and_stand_for_none_inside_it():
    shop = Shop(0, size=200, urls="folders", sitemap=1, canonical=True, traps={"aisle_paths"})
    names = simulate(shop, allow="/p/oak").names
    assert sorted(names) == sorted(it.name for it in shop.products if it.name.startswith("Oak"))


def test_an_exhaustive_crawl_fetches_every_link():
    routes = {f"/about?sort={n}": "<p>No</p>" for n in range(90)} | {"/cart": item("Cart")}
    run = simulate(routes | {"/": links(*routes)}, exhaustive=True)
    assert (run.names, set(run.paths) >= set(routes)) == (["Cart"], True)


def test_a_long_chain_of_pages_pickles():
    navigator = Navigator(scope := Scope.of(SITE, (), (), ()), max_depth=9999)
    navigator.start(scope)
    for n in range(1100):
        page = Page.of(item(n, links(f"/{n}")), (target := navigator.take()).url)
        navigator.visit(target, page, Result({"name": str(n)}))
        navigator.follow(target, page, None, {})
    assert pickle.loads(pickle.dumps(navigator)).take().url == f"{SITE}/1099"


@pytest.mark.parametrize(
    ("url", "is_action"),
    [
        ("/en/checkout/cart/add/7", True),
        ("/wp-login.php", True),
        ("/shop?add-to-cart=7", True),
        ("/index.php?route=account/login", True),
        ("/product_compare", True),
        ("/wicker-basket", False),
        ("/c/baskets?name=cart", False),
    ],
)
def test_actions(url, is_action):
    assert bool(actions_in(address_of(url))) == is_action


@pytest.mark.parametrize(
    ("anchor", "role"),
    [
        ('<link rel="next" href="?x=2">', Role.NEXT_PAGE),
        ('<a rel="nofollow" href="?x=2">Weiter »</a>', Role.NEXT_PAGE),
        ('<a href="/c/page/9">Last</a>', Role.OTHER_PAGE),
        ('<a href="?orderby=price">Price</a>', Role.FILTER),
        ('<a href="/c/color-red">Red</a>', Role.FILTER),
        ('<a href="/c/boots">Next-day boots</a>', Role.PLAIN),
        ('<a href="/privacy-policy">Privacy</a>', Role.INFO),
    ],
)
def test_roles(anchor, role):
    [link] = links_of(Page.of(f"<html>{anchor}<a href=a.pdf>", f"{SITE}/c"), bool)
    assert link.role is role


def test_equal_values_make_a_duplicate_only_if_the_pages_agree():
    seen = SeenItems()

    def original(key, html, **values):
        return seen.original_of(key, Page.of(html, f"{SITE}/{key}"), Result(values))

    canonical = '<h1>Lamp</h1><link rel="canonical" href="/lamp">'
    assert original("a", "<h1>Stool</h1>", price=5) is None
    assert original("b", "<h1>Chair</h1>", price=5) is None
    assert original("c", "<h1>Chair</h1>", price=5) == "b"
    assert original("d", canonical, name="Lamp", price=5) is None
    assert original("e", "<p>Sale</p><h1>Lamp</h1>", name="Lamp", price=5) == "d"
    assert original("f", canonical, name="Lamp", price=6) == "d"
    assert original("g", "<h1>Lamp</h1>", name="Lamp", price=7) is None
    assert original("h", canonical, name="Lamp", posts=[{"n": 1}, {"n": 2}]) is None
    assert original("i", canonical, name="Lamp", posts=[{"n": 2}]) == "h"


PIECES = ["/", "//", "?", "&", "=", "[", "]", ":", "%", "#", "page", "2", "٣", "é", "\ud800", " "]
HREFS = st.lists(st.sampled_from([SITE, *PIECES])).map("".join)


@given(st.lists(st.tuples(HREFS, HREFS), max_size=5), HREFS)
def test_no_link_breaks_the_crawl(anchors, canonical):
    html = "".join(f'<a href="{href}">{text}</a>' for href, text in anchors)
    page = item("Lamp", f'{html}<link rel="canonical" href="{canonical}">')
    robots = Reply(f"Sitemap: {canonical}\n{SITE}{canonical}".encode(errors="replace").decode())
    assert simulate({"/": page, "/robots.txt": robots}).names == ["Lamp"]
