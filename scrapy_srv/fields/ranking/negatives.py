"""Examples of pages of another kind, which teach a ranker to keep silent on their like.

They are kept from the fields' own training, where a news page's headline would count against
every product's name.
"""

from collections import Counter
from collections.abc import Sequence

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from scrapy_srv.fields.ranking.kind import ALWAYS, Traits

MIN_SIGN_SITES = 4
MIN_WEIGHT = 0.01
FREEDOM = 0.3


def fit_signs(
    taught: Sequence[tuple[str, Traits]], negatives: Sequence[tuple[str, Traits]]
) -> dict[str, float]:
    """What each sign adds to the log odds that a page is a negative. Pages come with their site."""
    pages = [(site, traits.signs()) for site, traits in (*taught, *negatives)]
    sites = Counter(sign for _, sign in {(site, sign) for site, own in pages for sign in own})
    sizes, vectors = Counter(site for site, _ in pages), DictVectorizer()
    rows = ({sign: 1 for sign in own if sites[sign] >= MIN_SIGN_SITES} for _, own in pages)
    linear = LogisticRegression(C=FREEDOM, max_iter=500).fit(
        vectors.fit_transform(rows),
        [False] * len(taught) + [True] * len(negatives),
        [sizes[site] ** -0.5 for site, _ in pages],
    )
    weights = dict(zip(vectors.feature_names_, linear.coef_[0].tolist(), strict=True))
    weights[ALWAYS] = weights.get(ALWAYS, 0) + float(linear.intercept_[0])
    return {sign: round(weight, 2) for sign, weight in weights.items() if abs(weight) > MIN_WEIGHT}
