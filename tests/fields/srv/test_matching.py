"""The fast matchers and the search, held against a slow and literal reading of the paper."""

import math
from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_srv.fields.srv import Rule, features_of, predicates
from scrapy_srv.fields.srv.cover import Cover
from scrapy_srv.fields.srv.fragments import Fragments, Scanner
from scrapy_srv.fields.srv.predicates import Every, Length, Position, Relpos, Some
from scrapy_srv.fields.srv.search import Draft
from scrapy_srv.fields.srv.table import TokenTable
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Tokens

WORDS = ["a", "A", "b", "7"]
SIMPLE = {"word": str.lower, "capitalized": str.isupper, "numeric": str.isdigit}
STEPS = {"prev_token": -1, "next_token": 1}
VALUES = [
    *(("word", word) for word in "ab7"),
    *product(["capitalized", "numeric"], [True, False]),
]
FEATURES = [f for f in features_of("core") if f.name in SIMPLE | STEPS]
LENGTHS = range(1, 5)


def passes(test, words, at):
    for step in test.path:
        at += STEPS[step]
        if not 0 <= at < len(words):
            return False
    return SIMPLE[test.feature](words[at]) == test.value


def compares(value, predicate):
    return {"=": value == predicate.n, "<": value < predicate.n, ">": value > predicate.n}[
        predicate.relop
    ]


def holds(predicate, words, span, binding):
    match predicate:
        case Length():
            return compares(len(span), predicate)
        case Some(variable, test):
            return passes(test, words, binding[variable])
        case Every(test):
            return all(passes(test, words, at) for at in span)
        case Position(variable, from_last):
            at = binding[variable]
            return compares(span[-1] - at if from_last else at - span[0], predicate)
        case Relpos(first, second):
            return compares(binding[second] - binding[first], predicate)


def count_variables(rule):
    return len({predicate.variable for predicate in rule if isinstance(predicate, Some)})


def by_the_paper(rule, words, span):
    return any(
        all(holds(predicate, words, span, binding) for predicate in rule)
        for binding in permutations(span, count_variables(rule))
    )


def all_spans(documents):
    return [
        (words, range(start, start + length))
        for words in documents
        for start in range(len(words))
        for length in LENGTHS
        if start + length <= len(words)
    ]


def all_fragments(documents, lengths=LENGTHS):
    sequences = [Tokens(Page.of(f"<p>{' '.join(words)}</p>")) for words in documents]
    return Fragments.within(TokenTable(FEATURES), sequences, lengths)


def legal_after(rule, paths):
    """The predicates that may come next, by kind."""
    bound = count_variables(rule)
    comparisons = list(product("=<>", range(-3, 5)))
    tests = [predicates.Test(path, *value) for path in paths for value in VALUES]
    kinds = [
        [Some(v, test) for v in range(min(bound + 1, predicates.MAX_VARIABLES)) for test in tests],
        [Length(*it) for it in comparisons],
        [Every(test) for test in tests if not test.path],
        [Position(v, e, *it) for v in range(bound) for e in (False, True) for it in comparisons],
        [Relpos(*pair, *it) for pair in combinations(range(bound), 2) for it in comparisons],
    ]
    return [kind for kind in kinds if kind]


@st.composite
def rules(draw):
    paths = [path for steps in range(3) for path in product(STEPS, repeat=steps)]
    rule = [
        Some(variable, predicates.Test((), *draw(st.sampled_from(VALUES))))
        for variable in range(draw(st.integers(0, 3)))
    ]
    for _ in range(draw(st.integers(0, 3))):
        rule.append(draw(st.sampled_from(draw(st.sampled_from(legal_after(rule, paths))))))
    return rule


documents = st.lists(st.lists(st.sampled_from(WORDS), max_size=9), min_size=1, max_size=3)


@settings(max_examples=400)
@given(documents, rules())
def test_each_matcher_agrees_with_the_definitions(documents, predicates):
    spans, fragments, rule = all_spans(documents), all_fragments(documents), Rule(predicates)
    expected = [number for number, span in enumerate(spans) if by_the_paper(predicates, *span)]

    assert [n for n in range(len(fragments)) if rule.matches(fragments[n])] == expected
    assert Scanner(fragments).matches(rule).tolist() == expected
    cover = Cover.of(fragments)
    for predicate in predicates:
        cover = cover.narrowed(predicate)
    assert cover.numbers.tolist() == expected


@pytest.mark.parametrize("batch", [1, 64])
@settings(max_examples=15)
@given(st.lists(st.sampled_from(WORDS), min_size=6, max_size=10), st.randoms())
def test_each_step_of_the_search_takes_the_greatest_gain(batch, words, random):
    spans, fragments = all_spans([words]), all_fragments([words])
    positive = np.isin(np.arange(len(spans)), random.sample(range(len(spans)), 5))

    def counts(rule):
        matched = np.array([by_the_paper(rule, *span) for span in spans])
        return (matched & positive).sum(), (matched & ~positive).sum()

    def gain(before, rule):
        (p0, n0), (p, n) = before, counts(rule)
        return p and p * (math.log2(p / (p + n)) - math.log2(p0 / (p0 + n0)))

    draft = Draft.empty(fragments.take(positive), fragments.take(~positive))
    while len(draft.negatives):
        rule, before = draft.predicates, counts(draft.predicates)
        legal = [predicate for kind in legal_after(rule, draft.paths) for predicate in kind]
        greatest = max(gain(before, [*rule, predicate]) for predicate in legal)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("scrapy_srv.fields.srv.search.BATCH", batch)
            chosen = draft.best(np.ones(5, dtype=bool), min_support=1)
        if chosen is None:
            assert greatest == pytest.approx(0)
            break
        assert gain(before, [*rule, chosen]) == pytest.approx(greatest)
        draft = draft.extended(chosen)


def test_the_longest_fragments_keep_their_last_token():
    fragments = all_fragments([["a"] * 63 + ["7", "a"]], range(64, 65))
    number = Some(0, predicates.Test((), "numeric", True))
    cover = Cover.of(fragments).narrowed(number).narrowed(Position(0, False, "=", 63))
    assert cover.numbers.tolist() == [0]


def test_a_path_grows_by_one_step_once_it_is_used():
    fragments = all_fragments([WORDS])
    draft = Draft.empty(fragments, fragments)
    assert draft.paths == ((), ("prev_token",), ("next_token",))
    longer = draft.extended(Some(0, predicates.Test(("prev_token",), "word", "a"))).paths
    assert longer[3:] == (("prev_token", "prev_token"), ("prev_token", "next_token"))
