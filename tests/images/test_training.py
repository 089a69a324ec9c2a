import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import Perceptron
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import scrapy_srv
from scrapy_srv.errors import ModelError, TrainingError
from scrapy_srv.images import LabelledPage, estimators, image_feature, train_filter
from scrapy_srv.images.explanation import explain
from scrapy_srv.images.registry import FEATURES
from scrapy_srv.images.training import CLASSIFIER_NAMES, MIN_SITES
from scrapy_srv.utils.structs import to_plain
from tests.images.pages import PHOTO, SITE, builtin, figure, kept, many_sites, page_of, story


def reloaded(image_filter):
    return scrapy_srv.Model.loads(scrapy_srv.Model(images=image_filter).dumps()).images


@pytest.mark.parametrize("name", CLASSIFIER_NAMES)
def test_each_classifier_is_saved_as_data_and_works_on_new_sites(name):
    trained, problems = train_filter(many_sites(12), classifier=name)
    assert problems == []
    for labelled in many_sites(4, seed=1):
        assert reloaded(trained).judge(labelled.page) == trained.judge(labelled.page)
        assert kept(trained, labelled.page) == labelled.images


ROWS = np.random.default_rng(0).normal(size=(300, 4)).round(1)
LABELS = ROWS[:, 0] ** 2 + ROWS[:, 1] > 1


@pytest.mark.parametrize("voter", [Perceptron(), GaussianNB()])
def test_saved_vote_decides_as_adaboost_does(voter):
    rounds = estimators.BOOSTING_ROUNDS
    expected = AdaBoostClassifier(voter, n_estimators=rounds, random_state=0).fit(ROWS, LABELS)
    margins = estimators.fit_vote(voter, ROWS, LABELS, np.ones(300)).margins(ROWS)
    assert ((margins > 0) == expected.predict(ROWS)).all()


def test_saved_kernel_gives_the_svms_margins():
    kernel = estimators.fit_kernel(ROWS, LABELS, np.ones(300))
    expected = SVC(C=2, gamma=float(kernel.gamma)).fit(ROWS, LABELS).decision_function(ROWS)
    assert kernel.margins(ROWS) / estimators.MARGIN_SCALE == pytest.approx(expected, abs=1e-2)


def test_many_sites_train_a_new_filter_deterministically():
    first, second = (train_filter(many_sites(MIN_SITES))[0] for _ in range(2))
    assert to_plain(first) == to_plain(second)
    assert first.adaptation is None
    vocabularies = first.scorer.vocabularies
    assert vocabularies["class_and_id_words"]["byline"] < 0
    assert vocabularies["ancestor_tags"]["figure"] > 0
    assert vocabularies["url_words"]["teasers"] < 0


def test_class_weight_raises_scores():
    page = page_of(story(PHOTO))
    light, heavy = (
        train_filter(many_sites(8), classifier="svm", class_weight=weight)[0].judge(page)
        for weight in (0.01, 10)
    )
    assert max(p.score for p in light) < 0.4 < max(p.score for p in heavy)


def test_feature_groups_can_be_left_out():
    trained, _ = train_filter(many_sites(8), classifier="svm", without=["size", "url_words"])
    assert {"width", "url_words"}.isdisjoint(reloaded(trained).scorer.columns)
    assert kept(reloaded(trained), page_of(story(PHOTO))) == ["/media/terns.jpg"]


def odd_page(n):
    """This site's wanted picture looks like a teaser, and its filler looks like a photo."""
    wanted = (
        f'<div class="promo"><a href="/maps/{n}"><img src="/maps/{n}.png" width="150"></a></div>'
    )
    filler = f'<figure class="filler"><img src="/stock/{n}.jpg" width="1200"></figure>'
    return LabelledPage(page_of(story(filler, wanted), f"{SITE}/{n}"), [f"/maps/{n}.png"])


def test_one_page_adapts_the_builtin_filter_to_its_site():
    assert kept(builtin(), odd_page(9).page) == ["/stock/9.jpg"]
    adapted = reloaded(train_filter([odd_page(1)])[0])
    assert kept(adapted, odd_page(9).page) == ["/maps/9.png"]
    assert "this site's labels (+" in explain(adapted, odd_page(9).page)
    elsewhere = page_of(story(PHOTO), "https://other.example/")
    assert kept(adapted, elsewhere) == ["/media/terns.jpg"]


def test_adapting_again_keeps_what_was_learned():
    first, _ = train_filter([odd_page(1)], threshold=0.5)
    second, _ = train_filter(many_sites(1), base=first)
    assert kept(second, odd_page(9).page) == ["/maps/9.png"]
    assert second.threshold == 0.5


def test_labels_teach_which_picture_leads():
    def page(n):
        return page_of(story(PHOTO, figure(f"nest{n}")))

    images = ["/media/terns.jpg", "/media/nest1.jpg"]
    adapted, _ = train_filter([LabelledPage(page(1), images, images[1])])
    assert kept(adapted, page(2)) == ["/media/nest2.jpg", "/media/terns.jpg"]


def test_unusable_labels_are_reported():
    labels = ["/media/terns.jpg", "/media/terns-90x90.jpg", "/media/tern.jpg", "http://["]
    page = page_of(story(PHOTO, figure("nest")))
    _, problems = train_filter([LabelledPage(page, labels, "/media/nest.jpg")])
    assert [(problem.label, problem.reason) for problem in problems] == [
        (labels[1], "repeats a picture that is already labelled"),
        (labels[2], "is not among the page's pictures"),
        (labels[3], "is not the URL of an image"),
        ("/media/nest.jpg", "is not in images, and was added"),
    ]
    assert problems[1].nearest == f"{SITE}/media/terns.jpg"


@pytest.mark.parametrize("options", [{}, {"classifier": "svm"}], ids=["adapted", "new"])
def test_labels_that_other_pages_contradict_are_reported(options):
    pages = many_sites(30)
    pages[0] = replace(pages[0], images=["/teasers/1.jpg", *pages[0].images[1:]], lead_image=None)
    _, problems = train_filter(pages, **options)
    assert {(p.label.split("/", 3)[3], p.reason.split(":")[0]) for p in problems} == {
        ("teasers/1.jpg", "is probably wrong"),
        ("media/terns.jpg", "is probably missing"),
    }


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        (["/gone.jpg"], {}, "gone.jpg.* is not among"),
        ([], {"classifier": "svm"}, "both relevant and irrelevant"),
        ([], {"classifier": "forest"}, "Choose from default, svm"),
        ([], {"without": ["colour"]}, "no feature group 'colour'"),
        ([], {"threshold": 40}, "from 0 to 1"),
        ([], {"class_weight": 0}, "class weight"),
    ],
)
def test_training_that_cannot_work_says_why(images, options, message):
    with pytest.raises(TrainingError, match=message):
        train_filter([LabelledPage(page_of(story(PHOTO)), images)], **options)


@pytest.mark.parametrize("options", [{}, {"classifier": "logistic"}], ids=["adapted", "new"])
def test_one_function_adds_a_feature(options, tmp_path):
    @image_feature
    def is_licensed(picture):
        return picture.element.get("data-licence") == "open"

    def example(n):
        images = "".join(
            f'<p><img src="/{n}-{i}.jpg" data-licence="{"open" if i == n % 3 else "no"}"></p>'
            for i in range(3)
        )
        return {"url": f"{SITE}/{n}", "html": story(images), "images": [f"{SITE}/{n}-{n % 3}.jpg"]}

    scrapy_srv.train(map(example, range(9)), image_options=options).save(tmp_path / "model")
    new = example(10)
    assert (
        scrapy_srv.load(tmp_path / "model").extract(new["html"], new["url"]).images == new["images"]
    )
    del FEATURES["is_licensed"]
    with pytest.raises(ModelError, match="needs the image feature 'is_licensed'"):
        scrapy_srv.load(tmp_path / "model")


def test_builtin_feature_cannot_be_replaced():
    def width(picture):
        return 0

    with pytest.raises(ValueError, match="built-in"):
        image_feature(width)


@pytest.mark.parametrize(
    "damage",
    [
        {"threshold": "high"},
        {"feature_names": ["width"]},
        {"relevance": {}},
        {"relevance": {"members": [{"type": "pickle"}]}},
        {"lead": {"weights": [1], "bias": [float("nan")]}},
        {"vocabularies": {"url_words": []}},
        {"adaptation": {"features": [], "relevance": {"a": float("inf")}, "lead": {}}},
        {"scaler": None},
    ],
)
def test_damaged_filter_is_refused(damage):
    document = json.loads(scrapy_srv.load("builtin:images").dumps())
    images = document["images"]
    (images if damage.keys() <= images.keys() else images["scorer"]).update(damage)
    with pytest.raises(ModelError, match="damaged"):
        scrapy_srv.Model.loads(json.dumps(document))
