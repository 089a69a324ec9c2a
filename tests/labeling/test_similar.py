from scrapy_srv.labeling.reading import read_pick
from scrapy_srv.labeling.similar import with_similar
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import FieldSpec


def rest(html, *xpaths, selected=None):
    page = Page.of(f"<html><body>{html}")
    parts = {str(n): FieldSpec(str(n)) for n in range(len(xpaths))}
    spec = FieldSpec("it", "records", parts=parts) if len(parts) > 1 else FieldSpec("it", "many")
    row = [read_pick(page, "text", page.element_at(xpath), selected) for xpath in xpaths]
    return [[cell and cell.value for cell in row] for row in with_similar(page, spec, [row])]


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
