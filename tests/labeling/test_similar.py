import pytest

from scrapy_srv.labeling.reading import read_pick
from scrapy_srv.labeling.similar import with_similar
from scrapy_srv.page import Page


def rest(html, *xpaths, selected=None):
    page = Page.of(f"<html><body>{html}")
    row = [read_pick(page, "text", page.element_at(xpath), selected) for xpath in xpaths]
    return values(with_similar(page, ["text"] * len(row), [row]))


def values(rows):
    return [[cell and cell.value for cell in row] for row in rows]


def test_a_list_is_completed_in_order_without_its_neighbours():
    html = "<ul class=menu><li>Home</ul><ul class=tags><li class=first>a<li>b<li>a</ul>"
    assert rest(html, "//ul[2]/li[2]") == [["a"], ["b"], ["a"]]


def test_words_left_out_of_the_first_entry_are_left_out_of_the_others():
    assert rest("<p>by Lumen.<p>by Brass Co.", "//p", selected="Lumen") == [["Lumen"], ["Brass Co"]]


def test_a_table_column_stays_a_column():
    assert rest("<table><tr><td>a<td>1<tr><td>b<td>2</table>", "//td[2]") == [["1"], ["2"]]


def test_records_stay_aligned_when_a_part_is_missing():
    html = "<div><b>a</b><i>1</i></div><div><i>2</i></div><div><b>c</b></div>"
    assert rest(html, "//b", "//i") == [["a", "1"], [None, "2"], ["c", None]]


def test_records_may_span_siblings():
    html = "<dl><dt>a</dt><dd>1</dd><dt>b</dt><dt>c</dt><dd>3</dd></dl>"
    assert rest(html, "//dt", "//dd") == [["a", "1"], ["b", None], ["c", "3"]]


@pytest.mark.parametrize(
    "html",
    [
        "<ol><li><span id=it>a</span><li>b<li><p>c</p></ol>",
        "<ol><li id=it class=tracked>a<li>b<li>c</ol>",
        "<ul><li id=it>a<li>Sauce<ul><li>b<li>c</ul></ul>",
        "<p id=it class='new row wide'>a</p><a class='row wide'>b</a><p class='row wide'>c</p>",
        "<p id=it class=rowodd>a<p class=roweven>b<p class=rowodd>c<p class=note>d",
    ],
)
def test_entries_need_not_be_built_quite_alike(html):
    assert rest(html, "//*[@id='it']") == [["a"], ["b"], ["c"]]


def post(kind, author, text, replies=""):
    head = f"<div class=head><img class=face><b class=by>{author}</b></div>"
    return f"<div class={kind}>{head}<div class=text>{text}</div>{replies}</div>"


def test_posts_are_found_under_other_names_and_inside_other_posts():
    replies = post("question", "cy", "<p>Why?</p>")
    html = post("question", "al", "<p>How?</p>", replies) + post("answer", "bo", "<p>So.<p>Or so.")
    assert rest(html, "//b", "//p") == [["al", "How?"], ["cy", "Why?"], ["bo", "So.\n\nOr so."]]


def test_a_pick_of_a_missed_entry_brings_its_own_kind():
    page = Page.of("<h2>a</h2><h2>b</h2><p>c<p>d")
    rows = [[read_pick(page, "text", page.element_at(xpath))] for xpath in ("//h2", "//p")]
    assert values(with_similar(page, ["text"], rows)) == [["a"], ["b"], ["c"], ["d"]]
