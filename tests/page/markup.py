"""A strategy for tag soup around awkward text."""

import html

from hypothesis import strategies as st

AWKWARD = " \n\r\t\x1c\x85\xa0\u200b\u200d\u0301\u2028\u3000\ufeffa1_.:価ーกั한"
TAGS = ["b", "p", "pre", "br", "table", "tr", "td", "dl", "dt", "dd", "body", "html"]
OTHERS = ["<!---->", "<?x?>", "<script>x</script>", '<td rowspan=2 colspan="²">', "<th colspan=3>"]

texts = st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=12)
tags = st.sampled_from([*OTHERS, *(f"<{end}{tag}>" for tag in TAGS for end in ("", "/"))])
markup = st.lists(texts.map(html.escape) | tags).map(lambda parts: f"<html>{''.join(parts)}")
