from itertools import product

import pytest
from hypothesis import given

from scrapy_srv.errors import TrainingError
from scrapy_srv.fields.srv import features_of
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Tokens, hidden_sequences
from tests.page.markup import markup


def token_of(html, text):
    return next(token for token in Tokens(Page.of(html)) if token.text == text)


def feature(name):
    return next(it for it in features_of("modern") if it.name == name)


def true_of(token, feature_set, prefix=""):
    simple = (it for it in features_of(feature_set) if not it.relational)
    return {it.name for it in simple if it.name.startswith(prefix) and True in it.values(token)}


def test_the_sets_have_as_many_features_as_the_papers_tables():
    core, html = features_of("core"), features_of("html")
    assert (len(core), sum(it.relational for it in core)) == (15, 2)
    assert (len(html) - 15, sum(it.relational for it in html) - 2) == (29, 6)


def test_an_unknown_set_is_named():
    with pytest.raises(TrainingError, match="no feature set 'htm'; choose from core"):
        features_of("htm")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Intro", "capitalized long"),
        ("CS", "capitalized all_upper_case doubleton"),
        ("213", "numeric tripleton"),
        ("cs21", "hybrid_alpha_num quadrupleton"),
        ("ä", "all_lower_case singleton"),
        ("。", "punctuation sentence_punctuation singleton"),
        ("+", "punctuation singleton"),
    ],
)
def test_core(text, expected):
    assert true_of(token_of(f"<p>{text}</p>", text), "core") == set(expected.split())


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>X</title>", "title"),
        ("<center><h2><a><em>X</em></a></h2></center>", "center h h2 a em emphatic"),
        ("<ol><li><tt><font><b>X</b></font></tt></li></ol>", "list tt font b emphatic"),
        ("<table><tr><td><h5>X</h5></td></tr></table>", "table h"),
        ("<p><strong>before</strong> X</p>", ""),
    ],
)
def test_enclosing_tags(html, expected):
    assert true_of(token_of(html, "X"), "html", "in_") == {f"in_{it}" for it in expected.split()}


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>a<br><!-- note --> <b>X</b></p>", "br"),
        ("<p>a<br>b X</p>", ""),
        ("<pre>a\n\n  b\n</pre><script>c</script><hr><p></p><h2>X</h2>", "hr p"),
        ("<ul><li>a<li><a>X</a></ul>", "li"),
        ("<table><tr><td>a<th>X</table>", "th td_or_th"),
        ("<html><body>a</body></html><p>X</p>", "p"),
    ],
)
def test_only_the_first_token_is_after_a_tag(html, expected):
    found = true_of(token_of(html, "X"), "html", "after_")
    assert found == {f"after_{it}" for it in expected.split()}


TABLE = """<table>
<thead><tr><th>corner</th><th colspan=2>wide head</th><th>last</th></tr></thead>
<tbody>
<tr><th rowspan=2>tall</th><td>one</td><td>two <table><tr><td>inner</table></td><td></td></tr>
<tr><td>three</td><td>four</td><td colspan=x>five</td></tr>
</tbody></table><p>outside</p>"""


@pytest.mark.parametrize(
    ("start", "move", "end"),
    [
        ("one", "next_col", "two"),
        ("head", "next_col", "last"),
        ("two", "next_col", None),
        ("three", "prev_col", "tall"),
        ("two", "next_row", "four"),
        ("tall", "next_row", None),
        ("two", "prev_row", "wide"),
        ("five", "row_header", "tall"),
        ("tall", "row_header", None),
        ("five", "col_header", "last"),
        ("inner", "col_header", None),
        ("outside", "prev_row", None),
    ],
)
def test_table_navigation(start, move, end):
    found = feature(f"table_{move}").function(token_of(TABLE, start))
    assert (found and found.text) == end


@pytest.mark.parametrize(
    ("html", "name", "expected"),
    [
        ('<b class="salePrice css-1x9f2">X</b>', "class_word", ["price", "sale"]),
        ('<div id="buy-box"><b>X</b></div>', "id_word", ["box", "buy"]),
        ('<div class="offer"><b class="own">X</b></div>', "ancestor_word", ["offer"]),
        ('<div itemprop="brand"><b>X</b></div>', "itemprop", ["brand"]),
        ("<p>Sold by: a X</p>", "label", ["sold by"]),
        ("<p><b>ISBN</b> : <i>a X</i></p>", "label", ["isbn"]),
        ("<p>Time</p><p>3:30 X</p>", "label", ["time"]),
        (f"<p>{'word ' * 20}</p><p>X</p>", "label", []),
    ],
)
def test_modern(html, name, expected):
    assert list(feature(name).values(token_of(html, "X"))) == expected


def test_a_definition_leads_to_its_term():
    html = "<dl><dd>stray<dt>Size<dd>big<dt>Colour name<dd>red<dd><b>blue</b></dl>"
    terms = [feature("dt_of").function(token_of(html, it)) for it in ("stray", "big", "blue")]
    assert [term and term.text for term in terms] == [None, "Size", "Colour"]


def test_a_hidden_value_knows_its_source_and_has_no_tags():
    [[token]] = hidden_sequences(Page.of('<meta property="og:title" content="Lamp">'))
    assert list(feature("source").values(token)) == ["meta og:title"]
    assert true_of(token, "modern", "in_") | true_of(token, "modern", "visible") == set()
    assert not any(it.function(token) for it in features_of("modern") if it.relational)


@given(markup)
def test_every_feature_has_an_answer_on_any_markup(source):
    tokens = list(Tokens(Page.of(source)))
    for token, it in product(tokens, features_of("modern")):
        if it.relational:
            assert it.function(token) in [None, *tokens]
        else:
            assert all(value is True or isinstance(value, str) for value in it.values(token))


@given(markup)
def test_a_break_marks_the_token_that_follows_it(source):
    last = list(Tokens(Page.of(f"{source}<br>X")))[-1]
    assert true_of(last, "html", "after_br")
