"""Match a page's image labels with its pictures, and report those that cannot be used."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import compress
from operator import length_hint

import numpy as np

from scrapy_srv.images.adaptation import cues_of
from scrapy_srv.images.candidate import Candidate, candidates_of
from scrapy_srv.images.registry import CUSTOM, FEATURES, ImageFeature
from scrapy_srv.images.sparse import sparse_copies
from scrapy_srv.images.table import Flags, Table
from scrapy_srv.page import Page
from scrapy_srv.page.image_sources import resolve_image
from scrapy_srv.page.picture_urls import host_and_path, identity
from scrapy_srv.schema.report import LabelProblem, Progress

MAX_SUGGESTIONS = 100
COPY_WEIGHT = 0.3


@dataclass(frozen=True)
class LabelledPage:
    """A page with all its relevant pictures, each by any one of its URLs."""

    page: Page
    images: list[str]
    lead_image: str | None = None
    site: str = ""


@dataclass
class ImageSample:
    """What training keeps of a labelled page. It holds no part of the tree."""

    url: str
    site: str
    table: Table
    picture_urls: list[str]
    cues: list[set[str]]
    relevant: Flags
    lead: int | None = None
    missing: int = 0
    weight: float = 1.0
    copies: list["ImageSample"] = field(default_factory=list)
    problems: list[LabelProblem] = field(default_factory=list)

    @property
    def is_usable(self) -> bool:
        """A page where no label was found would teach that all its pictures are irrelevant."""
        return len(self.relevant) > 0 and (bool(self.relevant.any()) or not self.missing)

    def report(self, label: object, reason: str, nearest: str = "", name: str = "images") -> None:
        self.problems.append(LabelProblem(self.url, name, label, reason, nearest))


def read_samples(
    pages: Iterable[LabelledPage], progress: Progress | None = None
) -> list[ImageSample]:
    """One page at a time, so that a caller's generator need not keep the trees."""
    features = list(FEATURES.values())
    total = length_hint(pages)
    samples = []
    for page in pages:
        samples.append(_sample_of(page, features))
        if progress:
            progress("reading pictures", len(samples), max(total, len(samples)))
    return samples


def _sample_of(labelled: LabelledPage, features: list[ImageFeature]) -> ImageSample:
    page = labelled.page
    candidates = candidates_of(page)
    sample = ImageSample(
        page.url,
        labelled.site or host_and_path(page.url)[0],
        Table.of(candidates, features),
        [c.picture.url for c in candidates],
        cues_of(candidates, [feature for feature in features if feature.group == CUSTOM]),
        np.zeros(len(candidates), dtype=bool),
    )
    finder = _Finder(page, candidates, sample)
    for label in labelled.images:
        index = finder.find(label, "images")
        if index is None:
            sample.missing += 1
        elif sample.relevant[index]:
            sample.report(label, "repeats a picture that is already labelled")
        else:
            sample.relevant[index] = True
    if labelled.lead_image:
        sample.lead = finder.find(labelled.lead_image, "lead_image")
    if sample.lead is not None and not sample.relevant[sample.lead]:
        sample.report(labelled.lead_image, "is not in images, and was added", name="lead_image")
        sample.relevant[sample.lead] = True
    if sample.is_usable:
        relevant = list(compress(candidates, sample.relevant))
        copies = (_copy_of(sample, copy, relevant) for copy in sparse_copies(page, relevant))
        sample.copies = [copy for copy in copies if copy.is_usable]
    return sample


def _copy_of(sample: ImageSample, page: Page, relevant: list[Candidate]) -> ImageSample:
    keys = {key for c in relevant for key in c.picture.keys}
    candidates = candidates_of(page)
    labels = np.array([not keys.isdisjoint(c.picture.keys) for c in candidates], dtype=bool)
    table = Table.of(candidates, sample.table.features)
    return ImageSample(sample.url, sample.site, table, [], [], labels, weight=COPY_WEIGHT)


class _Finder:
    def __init__(self, page: Page, candidates: list[Candidate], sample: ImageSample) -> None:
        self.page = page
        self.sample = sample
        self.indexes = {key: i for i, c in enumerate(candidates) for key in c.picture.keys}

    def find(self, label: str, name: str) -> int | None:
        url = resolve_image(label, self.page)
        if url is None:
            self.sample.report(label, "is not the URL of an image", name=name)
            return None
        index = self.indexes.get(url, self.indexes.get(identity(url)))
        if index is None:
            shown = [text[:300] for text in self.sample.picture_urls[:MAX_SUGGESTIONS]]
            nearest = "".join(get_close_matches(url[:300], shown, n=1))
            self.sample.report(label, "is not among the page's pictures", nearest, name)
        return index
