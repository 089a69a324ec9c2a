import json
import os
import random
from dataclasses import replace

import joblib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scrapy_srv
from scrapy_srv.errors import ModelError
from scrapy_srv.fields import batches
from scrapy_srv.fields.ranking import Ranker
from scrapy_srv.fields.ranking.candidates import CandidateOptions, candidates_in
from scrapy_srv.fields.ranking.data import Reach
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.fields.srv import feature, registry
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import Example, FieldSpec
from scrapy_srv.utils.structs import from_plain, to_plain
from tests.fields.ranking.sites import SPECS, notice, shop_page, word, words

NOTICE_SPECS = {"host": FieldSpec("host"), "room": FieldSpec("room")}


def shop_examples(sites=24):
    return [shop_page(site, with_price=site % 8 > 0) for site in range(sites)]


def reloaded(ranker):
    return from_plain(json.loads(json.dumps(to_plain(ranker))), Ranker)


def sure(ranker, example):
    answers = ranker.answers(example.parse(), ranker.fields)
    return {name: answer.value for name, answer in answers.items() if answer.confidence >= 0.5}


@pytest.fixture(scope="module")
def shops():
    return reloaded(Ranker.train(SPECS, shop_examples()))


@pytest.fixture(scope="module")
def notices():
    return reloaded(Ranker.train(NOTICE_SPECS, [notice(n) for n in range(30)]))


@pytest.mark.parametrize("site", range(100, 106))
def test_every_form_is_found_on_an_unseen_site(shops, site):
    example = shop_page(site)
    assert sure(shops, example) == example.labels


def test_an_absent_field_gets_no_sure_answer(shops):
    assert "price" not in sure(shops, shop_page(100, with_price=False))


def test_a_list_keeps_order_and_repeats_past_the_taught_length(shops):
    rng = random.Random(0)
    parts = [f"{rng.randrange(2, 9)} {words(rng, 2)}" for _ in range(60)]
    parts.insert(40, parts[3])
    answer = shops.answers(shop_page(100, parts=parts).parse(), ["parts"])["parts"]
    assert answer.value == parts
    assert [element.text for element in answer.elements] == parts


def test_a_list_that_the_page_shows_twice_is_given_once(shops):
    parts = ["2 bolo kani", "4 demi rasu", "3 lupo geta"]
    assert sure(shops, shop_page(100, parts=parts * 2))["parts"] == parts


def test_many_other_prices_do_not_crowd_out_the_right_one(shops):
    example = shop_page(100)
    others = "".join(f'<li><b class="price">${n}.25</b></li>' for n in range(10, 70))
    html = example.html.replace('<div class="more">', f'<ul>{others}</ul><div class="more">')
    answer = shops.answers(replace(example, html=html).parse(), ["price"])["price"]
    assert answer.value == example.labels["price"]


def test_a_struck_figure_is_found_where_the_labels_are_struck():
    def example(site):
        one = shop_page(site)
        return replace(one, labels={"before": round(one.labels["price"] + 20, 2)})

    specs = {"before": FieldSpec("before", form="number")}
    ranker = Ranker.train(specs, [example(site) for site in range(10)])
    assert sure(ranker, example(100)) == example(100).labels


def test_a_doubtful_number_is_read_as_the_labels_read_it():
    def example(site):
        one, weight = shop_page(site), random.Random(site).randrange(1001, 9999)
        html = one.html.replace("<h2>", f"<p class='weight'>{weight / 1000:.3f} kg</p><h2>")
        return replace(one, html=html, labels={"weight": weight / 1000})

    specs = {"weight": FieldSpec("weight", form="number")}
    ranker = Ranker.train(specs, [example(site) for site in range(10)])
    assert sure(ranker, example(100)) == example(100).labels


def test_a_date_takes_no_digits_from_the_time_beside_it():
    html = "<p><b>28.09.19</b><b>12:44</b></p><p><b>3</b><sup>rd</sup> May 2020</p>"
    passages = Passages(Page.of(html), Reach())
    offered = candidates_in(passages, range(passages.size), CandidateOptions("date"))
    assert {candidate.value for candidate in offered} == {"2019-09-28", "2020-05-03"}


def test_a_word_that_leads_in_to_the_labels_is_no_part_of_a_value():
    def example(site, lead_in):
        one, maker = shop_page(site), words(random.Random(site), 2).title()
        html = one.html.replace("<h2>", f"<p class='maker'>{lead_in}{maker}</p><h2>")
        return replace(one, html=html, labels={"maker": maker})

    examples = [example(site, "" if site % 4 else "Von ") for site in range(16)]
    ranker = Ranker.train({"maker": FieldSpec("maker")}, examples)
    assert ranker.fields["maker"].cascade.options.lead_ins == "von"
    for lead_in in "Von ", "von: ", "":
        assert sure(ranker, example(100, lead_in)) == example(100, "").labels


def test_a_page_of_another_kind_gets_no_answer(shops):
    names = ["author", "section", "published", "modified", "tag", "opinion", "tier", "desk"]
    metas = "".join(f'<meta property="article:{name}" content="x">' for name in names)
    page = Page.of(f"<title>Rates Rise</title>{metas}<h1>Rates Rise</h1><p>Bread is $3.50 now.</p>")
    answers = shops.answers(page, SPECS)
    assert max(answer.confidence for answer in answers.values()) < 0.5
    assert "unlike the taught" in answers["name"].notes[0]


def test_taught_pages_of_another_kind_silence_their_like_and_no_others():
    def review(site):
        one = shop_page(site)
        names = "byline verdict score column opinion story author topic".split()
        html = one.html + "".join(f"<p class='{name}'>Good</p>" for name in names)
        return replace(one, html=html, labels=dict.fromkeys(specs))

    def raw(examples):
        return [{"url": one.url, "html": one.html, "fields": one.labels} for one in examples]

    specs = {name: SPECS[name] for name in ("name", "price")}
    shops = [shop_page(site) for site in range(16)]
    shops = [replace(one, labels={name: one.labels[name] for name in specs}) for one in shops]
    model = scrapy_srv.train(raw([*shops, *map(review, range(20, 36))]), layouts=False)
    assert model.extract(review(100).html).item == {"name": None, "price": None}
    assert model.extract(shop_page(100).html).item.items() <= shop_page(100).labels.items()
    assert model.baseline["price"].found_rate == 1


def test_fragments_of_running_text_are_found(notices):
    for number in range(100, 110):
        assert sure(notices, notice(number)) == notice(number).labels


def test_running_text_gets_srv_rules(notices):
    assert any("host :-" in line for line in notices.describe("host"))
    matched = notices.answers(notice(100).parse(), ["host"])["host"].matched
    assert any("some(" in cue for cue in matched)


@pytest.mark.parametrize("sentences", [5000, 10_000])
def test_a_value_is_found_deep_in_one_huge_text_node(notices, sentences):
    example, filler = notice(100), words(random.Random(0), 9).capitalize() + ". "
    assert sure(notices, replace(example, html=filler * sentences + example.html)) == example.labels


def test_a_footer_is_skipped_only_if_no_label_needs_it(shops):
    def example(site):
        one, owner = shop_page(site), words(random.Random(site), 2).title()
        html = one.html.replace("<footer>", f"<footer><p class='owner'>{owner}</p>")
        return replace(one, html=html, labels={"owner": owner})

    ranker = Ranker.train({"owner": FieldSpec("owner")}, [example(site) for site in range(10)])
    assert sure(ranker, example(100)) == example(100).labels
    assert "footer" in shops.reading.reach.skipped


def test_training_is_deterministic():
    specs = {name: SPECS[name] for name in ("code", "parts")}
    first, second = (to_plain(Ranker.train(specs, shop_examples(8))) for _ in range(2))
    assert first["fields"].keys() == specs.keys()
    assert first == second


def test_processes_share_the_work_and_give_the_same_model(monkeypatch):
    examples = [
        {"url": one.url, "html": one.html, "fields": {n: one.labels[n] for n in ("code", "price")}}
        for one in shop_examples(10)
    ]
    alone = scrapy_srv.train(examples)
    monkeypatch.setattr(batches, "MIN_PAGES", 1)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    assert scrapy_srv.train(examples).dumps() == alone.dumps()
    workers = batches.in_batches(lambda _: os.getpid(), range(8), "", lambda *_: None, pages=8)
    assert os.getpid() not in workers


def test_a_model_holds_no_value_of_one_page(shops):
    text = json.dumps(to_plain(shops)).lower()
    assert not [one for one in shop_examples() if one.labels["name"].lower() in text]
    assert not [one for one in shop_examples() if one.labels["code"][3:] in text.split("'")]


def test_a_field_whose_labels_are_not_on_the_pages_is_skipped():
    examples = [replace(one, labels=one.labels | {"lost": "nowhere"}) for one in shop_examples(8)]
    ranker = Ranker.train({"name": SPECS["name"], "lost": FieldSpec("lost")}, examples)
    assert list(ranker.answers(examples[0].parse(), ["name", "lost"])) == ["name"]


def test_a_projects_feature_is_used_and_required(monkeypatch):
    monkeypatch.setattr(registry, "_FEATURES", dict(registry._FEATURES))

    @feature
    def checks_out(token):
        return sum(map(ord, token.text)) % 7 == 0

    def example(number):
        rng = random.Random(number)
        pool = [word(rng) for _ in range(200)]
        right = next(text for text in pool if sum(map(ord, text)) % 7 == 0)
        texts = rng.sample([right, *[text for text in pool if sum(map(ord, text)) % 7][:5]], 6)
        return Example("", "".join(f"<p>{text}</p>" for text in texts), "one", {"key": right})

    specs = {"key": FieldSpec("key")}
    ranker = Ranker.train(specs, [example(number) for number in range(30)])
    assert all(sure(ranker, example(n)) == example(n).labels for n in range(100, 110))
    del registry._FEATURES["checks_out"]
    with pytest.raises(ModelError, match="checks_out"):
        reloaded(ranker)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.pop("reading"),
        lambda data: data["kind"].update(spreads=[1]),
        lambda data: data["fields"]["name"]["calibrator"].update(bias="nan"),
        lambda data: data["fields"]["name"]["cascade"]["options"].update(form="number"),
        lambda data: data["fields"]["name"]["cascade"]["options"].update(depth=0),
        lambda data: data["fields"]["code"]["cascade"]["scorer"]["tables"].pop("tokens"),
        lambda data: data["fields"]["code"]["cascade"]["prefilter"]["tables"]["words"][
            "names"
        ].append("a"),
        lambda data: data["fields"]["code"]["cascade"]["prefilter"]["tables"]["words"][
            "roles"
        ].reverse(),
    ],
)
def test_damaged_data_is_refused(shops, damage):
    data = json.loads(json.dumps(to_plain(shops)))
    damage(data)
    with pytest.raises(ValueError):
        from_plain(data, Ranker)


MARKUP = st.sampled_from(
    [
        *(
            "<h1>",
            "</h1>",
            "<p class='price\n a'>",
            "<li>",
            "<br>",
            "<pre>",
            "\n",
            " ",
            "<b>",
            "</b>",
        ),
        *("</html>", "<title>", "</title>", "<a href='//['>", "<time datetime='2020-13-01'>", "• "),
        *("1,299", "03/04/2024", "€", "Code: AB-1", "<meta name='a\nb' content='1'>", "9" * 400),
        '<script type="application/ld+json">{"a\\nb": ["\\ud800 1", {"b": ""}]}</script>',
    ]
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(MARKUP | st.text(max_size=4), max_size=14))
def test_any_markup_gets_answers_in_their_shapes(shops, notices, parts):
    page = Page.of("<html>" + "".join(parts))
    for ranker in shops, notices:
        for name, answer in ranker.answers(page, ranker.fields).items():
            assert 0 <= answer.confidence <= 1
            assert isinstance(answer.value, list) == (name == "parts")


def test_an_attribute_named_by_an_unfilled_template_is_passed_over():
    pages = [
        {
            "url": f"http://{n}.example/",
            "html": f"<h1 {{}}>Lamp {n}</h1>",
            "fields": {"name": f"Lamp {n}"},
        }
        for n in range(8)
    ]
    assert scrapy_srv.train(pages).extract("<h1 {}>Lamp 9</h1>").item == {"name": "Lamp 9"}
