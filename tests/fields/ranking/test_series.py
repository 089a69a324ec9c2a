import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_srv.fields.ranking import Ranker
from scrapy_srv.fields.ranking.series import members
from scrapy_srv.schema.spec import Example, FieldSpec
from tests.fields.ranking.sites import word, words

DESKS = ["Harbour Desk", "Estuary Bureau", "Marsh Newsroom"]


def cut(line):
    return [line[start:end] for start, end in members(line, 0, len(line))]


@pytest.mark.parametrize("joint", [", ", " and ", ", and ", " & ", " und ", " / ", "; ", " и "])
def test_a_line_is_cut_at_its_joints(joint):
    assert cut(joint.join(DESKS)) == DESKS


@pytest.mark.parametrize(
    "line",
    [
        "Salt and Pepper",
        "Heron, Grey",
        "Garza Real de Río Verde",
        "Grey Heron and the rest",
        "Red Fox, Grey Heron, " * 40,
    ],
)
def test_a_line_that_may_be_one_value_stays_whole(line):
    assert cut(line) == [line]


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.sampled_from(["Red Fox", "Élan", " ", ", ", " and ", "/", "."])), st.data())
def test_members_are_apart_in_order_and_reach_both_ends(parts, data):
    line = "".join(parts)
    start = data.draw(st.integers(0, len(line)))
    edges = [edge for span in members(line, start, len(line)) for edge in span]
    assert (edges[0], edges[-1]) == (start, len(line))
    assert edges == sorted(edges)


@pytest.mark.parametrize("apart", [True, False])
def test_the_labels_settle_whether_a_series_is_one_value(apart):
    def example(site):
        rng = random.Random(site)
        lines = [[words(rng, 2).title() for _ in range(2)] for _ in range(rng.randrange(2, 5))]
        items = "".join(f"<li>{' and '.join(line)}</li>" for line in lines)
        html = f"<h1>{word(rng)}</h1><ul class='acts {word(rng)}'>{items}</ul><p>{words(rng, 9)}"
        acts = [act for line in lines for act in (line if apart else [" and ".join(line)])]
        return Example("", html, f"hall{site}.example", {"acts": acts})

    ranker = Ranker.train(
        {"acts": FieldSpec("acts", "many")}, [example(site) for site in range(16)]
    )
    assert ranker.answers(example(99).parse(), ["acts"])["acts"].value == example(99).labels["acts"]
