"""What became of each labelled field of a page. An outcome holds neither the page nor its tree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from scrapy_srv.errors import ExamplesError
from scrapy_srv.evaluation.comparing import as_record, is_empty, readings, right_parts
from scrapy_srv.model.result import Result
from scrapy_srv.page.picture_urls import identity
from scrapy_srv.schema.labels import checked_example
from scrapy_srv.schema.spec import as_list
from scrapy_srv.values.forms import form_of
from scrapy_srv.values.matching import value_key
from scrapy_srv.values.rendered import read_pairs

RawExample: TypeAlias = Mapping[str, Any]
Scored: TypeAlias = Sequence[tuple[Any, float]]


class Prediction(NamedTuple):
    """One value, or one record, with how many parts it has and how many of them are right."""

    confidence: float
    right: int
    size: int = 1


@dataclass(frozen=True)
class ScoredAnswer:
    """`right`, `given` and `wanted` count the values of `answer`, which is what the item holds.

    `predictions` also has those that were too unsure to be in the item, of which `unsure` is the
    best. `confidence` is the model's own in the field as a whole.
    """

    url: str
    field: str
    many: bool
    label: Any
    answer: Any
    right: int
    given: int
    wanted: int
    predictions: Sequence[Prediction]
    confidence: float | None = None
    unsure: Any = None

    @property
    def perfect(self) -> bool:
        return self.right == self.given == self.wanted


def checked(example: RawExample, number: int) -> RawExample:
    """An example with its labels and its site as training reads them. Raises ExamplesError."""
    own = checked_example(example, number)
    if not isinstance(accept := example.get("accept") or {}, Mapping):
        raise ExamplesError(f'{own.url}: "accept" must be a dict')
    urls = [*(example.get("images") or ()), example.get("lead_image") or ""]
    if not all(isinstance(url, str) for url in urls):
        raise ExamplesError(f'{own.url}: "images" and "lead_image" must hold URLs')
    return {
        **example,
        "url": own.url,
        "site": own.site,
        "html": own.html,
        "time": own.time,
        "fields": {
            name: read_pairs(label) if form_of(label) == "pairs" else label
            for name, label in own.labels.items()
        },
        "accept": accept,
    }


def all_checked(examples: Iterable[RawExample]) -> list[RawExample]:
    return [checked(example, number) for number, example in enumerate(examples, 1)]


def judge(
    example: RawExample, result: Result | None, exact: bool = False
) -> Iterator[ScoredAnswer]:
    """An outcome for each label of a checked example. No result means that nothing is answered."""
    for name in example["fields"]:
        evidence = result.evidence.get(name) if result else None
        if result is None or evidence is None:
            yield judge_field(example, name, None, [], exact=exact)
            continue
        scored = evidence.scored or [(it, evidence.confidence) for it in as_list(evidence.value)]
        answer = result.item.get(name)
        yield judge_field(example, name, answer, scored, evidence.confidence, exact=exact)
    if example.get("images") is not None:
        yield from _judge_images(example, result)


def judge_field(
    example: RawExample,
    name: str,
    answer: Any,
    scored: Scored,
    confidence: float | None = None,
    *,
    exact: bool = False,
) -> ScoredAnswer:
    """Compare the item's answer, and all the values considered, with a field's label."""
    url, label = example["url"], example["fields"][name]
    many = isinstance(label, list | dict) or isinstance(answer, list | dict) or len(scored) > 1
    labels = _distinct(label, exact)
    if many:
        wanted = sum(len(as_record(value)) for value in labels)
    else:
        labels += _distinct(example["accept"].get(name), exact)
        wanted = min(len(labels), 1)
    answers = _distinct(answer, exact)
    surest = sorted((pair for pair in scored if not is_empty(pair[0])), key=lambda pair: -pair[1])
    ranked = _distinct([value for value, _ in surest])
    confidences = {id(value): sureness for value, sureness in reversed(surest)}
    # A list's values come surest first here, so their order says nothing.
    rights = right_parts(ranked, labels, url, exact and not many)
    predictions = [
        Prediction(confidences[id(value)], right, len(as_record(value)))
        for value, right in zip(ranked, rights, strict=True)
    ]
    right = sum(right_parts(answers, labels, url, exact))
    given = sum(len(as_record(value)) for value in answers)
    unsure = ranked[0] if ranked and not answers else None
    return ScoredAnswer(
        url, name, many, label, answer, right, given, wanted, predictions, confidence, unsure
    )


def _distinct(label: Any, keep_repeats: bool = False) -> list[Any]:
    """The values of a label or an answer. Repeats count once, but records always count."""
    values: dict[object, Any] = {}
    for number, value in enumerate(as_list(label)):
        if as_record(value):
            counts = keep_repeats or isinstance(value, Mapping)
            values.setdefault(number if counts else value_key(value), value)
    return list(values.values())


def _judge_images(example: RawExample, result: Result | None) -> Iterator[ScoredAnswer]:
    """A picture is right by any of its URLs."""
    url = example["url"]

    def keys(urls: Iterable[str]) -> set[str]:
        return {identity(str(it)) for one in urls for it in readings(one, "url", url)}

    pictures = list(result.pictures) if result else []
    shown = [keys(picture.variants) for picture in pictures]
    first_showing = {key: n for n, own in reversed(list(enumerate(shown))) for key in own}

    def picture_of(label: str) -> int | str:
        found = (first_showing[key] for key in keys([label]) if key in first_showing)
        return min(found, default=identity(label))

    wanted = set(map(picture_of, example["images"]))
    kept = {number for number, picture in enumerate(pictures) if picture.kept}
    predictions = [Prediction(it.score, int(n in wanted)) for n, it in enumerate(pictures)]
    counts = len(kept & wanted), len(kept), len(wanted)
    answer = result.images if result else []
    yield ScoredAnswer(url, "images", True, example["images"], answer, *counts, predictions)

    label = example.get("lead_image")
    if label or not wanted:
        leads = [(number, picture) for number, picture in enumerate(pictures) if picture.lead]
        predictions = [Prediction(it.score, int(n == picture_of(label or ""))) for n, it in leads]
        counts = sum(it.right for it in predictions), len(leads), int(bool(label))
        lead = result.lead_image if result else None
        yield ScoredAnswer(url, "lead_image", False, label, lead, *counts, predictions)
