"""Read `srcset` attributes as browsers do: a URL ends at white space, not at a comma."""

import re

_CANDIDATE = re.compile(
    r"""([^ \t\n\f\r,][^ \t\n\f\r]*+)  # the URL
    (?: (?<=,)                         # which a comma ends at once,
      | [ \t\n\f\r]*+
        (?:([0-9]{1,6}(?:\.[0-9]{1,20})?)([wx]))?  # or a descriptor follows
        [^,]*+ )""",
    re.VERBOSE,
)


def parse_srcset(text: str) -> list[tuple[str, float, str]]:
    """Each candidate as `(url, number, unit)`, the unit being `"w"` or `"x"`.

    A missing or unreadable descriptor counts as `1x`: the URL is still worth having.
    """
    return [
        (url.rstrip(","), float(number or 1), unit or "x")
        for url, number, unit in _CANDIDATE.findall(text)
    ]
