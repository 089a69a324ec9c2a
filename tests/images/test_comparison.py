import json

import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from scrapy_srv.errors import TrainingError
from scrapy_srv.images import LabelledPage, image_feature
from scrapy_srv.images.comparison import compare
from scrapy_srv.images.fitting import site_folds
from scrapy_srv.images.training import CLASSIFIER_NAMES
from tests.images.pages import many_sites, page_of, story


def test_table_has_every_classifier_and_both_baselines():
    others = {"neighbours": KNeighborsClassifier(3), "linear": LinearSVC()}
    result = compare(many_sites(8), estimators=others, classifier="svm", ablation=False)
    assert json.loads(json.dumps(result)) == result
    rows = {row.pop("classifier"): row for row in result["classifiers"]}
    assert list(rows) == [*CLASSIFIER_NAMES, *others, "always irrelevant", "always relevant"]
    assert all(rows[name]["f1"] > 0.9 for name in ("default", "svm", *others))
    share = result["relevant"] / result["pictures"]
    assert rows["always relevant"]["precision"] == pytest.approx(share, abs=1e-4)
    assert rows["always irrelevant"] == pytest.approx(
        {"accuracy": 1 - share, "precision": None, "recall": 0, "f1": 0}, abs=1e-4
    )
    assert [point["pages"] for point in result["learning_curve"]] == [1, 2, 3, 4, 6]


def test_ablation_finds_the_features_that_decide():
    @image_feature
    def is_chosen(picture):
        return "data-chosen" in picture.element.attrib

    pages = []
    for n in range(12):
        flags = ["data-chosen" * (i == n % 3) for i in range(3)]
        html = story("".join(f'<p><img src="/{i}.jpg" {flag}></p>' for i, flag in enumerate(flags)))
        pages.append(LabelledPage(page_of(html, f"https://s{n}.example/"), [f"/{n % 3}.jpg"]))
    result = compare(pages, estimators={"linear": LinearSVC()}, classifier="linear", curve=False)
    most_needed, *rest = result["ablation"]
    assert most_needed["without"] == "custom"
    assert most_needed["f1_change"] < -0.3 < min(row["f1_change"] for row in rest)
    assert result["without"] == []


def test_no_site_is_in_two_folds():
    assert site_folds(list("abcdeab")).tolist() == [0, 1, 2, 3, 0, 0, 1]


def test_too_few_pages_are_refused():
    with pytest.raises(TrainingError, match="needs 4 pages"):
        compare(many_sites(3))
