import json

import pytest

from scrapy_srv.errors import ModelError
from scrapy_srv.fields.srv import Rule, RuleSet, Sample, features_of, learn_rules, learning
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Tokens, fragment_text
from scrapy_srv.utils.structs import from_plain, to_plain

FIGURE_3 = [
    ["length", "=", 2],
    ["every", [[], "in_title", False]],
    ["some", 0, [["prev_token"], "in_title", True]],
    ["some", 0, [[], "after_p", False]],
    ["some", 1, [[], "tripleton", True]],
]
ROOMS = ["Oak 12", "Elm 7", "Ash 305", "Birch 41", "Fir 9", "Yew 88"]


def fragment(sequence, text):
    start = sequence.text.index(text)
    return sequence.between(start, start + len(text))


def announcement(room, label="Room"):
    sequence = Tokens(Page.of(f"<p>Talk 5 is moved. {label}: {room} from Monday 3 on</p>"))
    return Sample([fragment(sequence, room)], sequences=[sequence])


def matched(rules, sample):
    tokens = list(sample.sequences[0])
    pairs = [tokens[at : at + 2] for at in range(len(tokens) - 1)]
    return [fragment_text(pair) for pair in pairs if rules.matching(pair)]


def test_the_rule_of_figure_3_prints_and_matches_as_in_the_paper():
    rules = RuleSet([from_plain([FIGURE_3], Rule)], [(11, 11)])
    assert rules.describe("coursenumber")[0].splitlines() == [
        "% right in 11 of 11 matches, confidence 0.92",
        "coursenumber :-",
        "  length(= 2),",
        "  every(in_title false),",
        "  some(?A [prev_token] in_title true),",
        "  some(?A [] after_p false),",
        "  some(?B [] tripleton true).",
    ]
    page = Page.of("<title> Course Information CS213 </title><h1> CS 213 C++ Programming </h1>")
    assert matched(rules, Sample([], sequences=[Tokens(page)])) == ["CS 213"]


def test_confidence_combines_the_m_estimates():
    rules = RuleSet([Rule([])] * 3, [(3, 4), (1, 1), (0, 0)], prior=0.1)
    assert rules.accuracies == pytest.approx([3.1 / 5, 1.1 / 2, 0.1])
    assert rules.confidence([0, 1]) == pytest.approx(1 - 0.38 * 0.45)
    assert rules.confidence([]) == 0


def test_each_third_of_the_pages_validates_the_rules_of_the_others():
    rules = learn_rules([announcement(room) for room in ROOMS], features_of("core"))
    assert rules.validation == [(2, 2)] * 3
    assert matched(rules, announcement("Pine 2")) == ["Pine 2"]


def test_a_rule_that_fits_only_its_own_pages_earns_no_confidence():
    samples = []
    for word in ("ash", "elm", "fir"):
        sequence = Tokens(Page.of(f"<p>the one {word} two and</p>"))
        samples.append(Sample([fragment(sequence, word)], [fragment(sequence, "one")]))
    words_only = [it for it in features_of("core") if it.name == "word"]
    rules = learn_rules(samples, words_only, min_support=1)
    assert rules.validation == [(0, 0)] * 6


def test_covering_learns_a_rule_for_each_kind_of_instance():
    samples = []
    for number in range(12):
        wanted = f"<b>w{number}</b>" if number % 2 else f"<tt>w{number}</tt>"
        sequence = Tokens(Page.of(f"<p>{'a1 ' * (number % 5)}{wanted} {'a1 ' * (number % 3)}</p>"))
        samples.append(Sample([fragment(sequence, f"w{number}")], sequences=[sequence]))
    tags = [it for it in features_of("html") if it.name in ("in_b", "in_tt")]
    assert {str(rule) for rule in learn_rules(samples, tags).rules} == {
        "some(?A [] in_b true)",
        "some(?A [] in_tt true)",
    }
    assert len(learn_rules(samples, tags, max_rules=1).rules) == 3


def test_paths_reach_beyond_the_next_token():
    samples = []
    for number, word in enumerate(["ash", "elm", "fir", "oak", "yew", "box"]):
        parts = [f"to : {word}", "cc : own", "re : few"]
        sequence = Tokens(Page.of(" ".join(["all", *parts[number % 3 :], *parts[: number % 3]])))
        samples.append(Sample([fragment(sequence, word)], sequences=[sequence]))
    features = [it for it in features_of("core") if it.name in ("word", "prev_token")]
    assert {str(rule) for rule in learn_rules(samples, features).rules} == {
        'some(?A [prev_token] word ":"), some(?A [prev_token prev_token] word "to")'
    }


def test_one_page_is_enough_and_none_gives_no_rules():
    assert learn_rules([announcement("Oak 12")], features_of("core")).validation == [(1, 1)]
    assert not learn_rules([Sample([])], features_of("core")).rules


def test_too_many_negatives_are_sampled_for_the_search_only(monkeypatch):
    monkeypatch.setattr(learning, "MAX_NEGATIVE_TOKENS", 1e-9)
    rules = learn_rules([announcement(room) for room in ROOMS], features_of("core"))
    assert [str(rule) for rule in rules.rules] == ["true"] * 3
    assert rules.validation == [(2, 24)] * 3


def test_rules_survive_json():
    placed = [*FIGURE_3, ["position", 1, True, "<", 1], ["relpos", 0, 1, "=", 1]]
    data = {"prior": 0.01, "rules": [[placed]], "validation": [[3, 4]]}
    assert json.loads(json.dumps(to_plain(from_plain(data, RuleSet)))) == data


@pytest.mark.parametrize(
    "damage",
    [
        {"if": [["some", 1, [[], "word", "a"]]]},
        {"if": [["some", 0, [["word"], "word", "a"]]]},
        {"if": [["some", 0, [[], "word", ["a"]]]]},
        {"if": [["position", 0, False, "=", 0]]},
        {"if": [["length", "<=", 2]]},
        {"if": [["every", [[], "unheard_of", True]]]},
        {"if": None},
        {"right": 2},
        {"matches": float("inf")},
    ],
)
def test_damaged_rules_are_refused(damage):
    rule = {"if": [], "right": 1, "matches": 1} | damage
    data = {"rules": [[rule["if"]]], "validation": [[rule["right"], rule["matches"]]]}
    with pytest.raises((ModelError, ValueError)):
        from_plain(data, RuleSet)
