"""Training on a spider's own items, and keeping the fields that prove right on other pages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from scrapy_srv.errors import ExamplesError, PageError, TrainingError
from scrapy_srv.healing.learned import TOO_RARE, Learned, LearnedField, Template
from scrapy_srv.healing.looks import usual_looks
from scrapy_srv.healing.rows import Table
from scrapy_srv.healing.sample import SampledPage
from scrapy_srv.healing.spelling import Spelling
from scrapy_srv.healing.values import agrees, is_blank, leaves, plain
from scrapy_srv.health.presence import Presence
from scrapy_srv.health.trial import LEAST_ACCURACY, LEAST_PAGES
from scrapy_srv.model.model import MIN_CONFIDENCE, Model
from scrapy_srv.store.credentials import clean_label
from scrapy_srv.training import train
from scrapy_srv.utils.urls import clean_url

TAUGHT_PAGES = 6
LEAST_RECALL = 0.7
RECORDS = "(items)"

_ABSENT = "its values are not on the pages"


@dataclass
class _Trial:
    """How one field fared on the pages that were held out."""

    spelling: Spelling
    right: int = 0
    wrong: int = 0
    silent: int = 0
    invented: int = 0
    missed_pages: list[SampledPage] = field(default_factory=list)

    @property
    def checked(self) -> int:
        return self.right + self.wrong + self.silent

    @property
    def fault(self) -> str | None:
        if self.checked < LEAST_PAGES:
            return TOO_RARE
        if self.right < max(
            LEAST_RECALL * self.checked, LEAST_ACCURACY * (self.right + self.wrong)
        ):
            return f"right on only {self.right} of {self.checked} values held out"
        return (
            "the model finds it where the spider does not" * (self.invented > self.right / 4)
            or None
        )


def learn(sample: Iterable[SampledPage]) -> Learned | None:
    """None if no page could be read."""
    pages = [page for page in sample if page.items and _is_readable(page)]
    if not pages:
        return None
    item_class = Counter(page.item_class for page in pages).most_common(1)[0][0]
    return _Trainer([page for page in pages if page.item_class == item_class]).learn()


class _Trainer:
    def __init__(self, pages: list[SampledPage]) -> None:
        self._pages = pages
        self._presences = [Presence(page.page) for page in pages]
        self._unlearned: dict[str, str] = {}
        self._template = Template({}, [])
        self._spellings: dict[str, Spelling] = {}
        self._parts: set[str] = set()
        self._optional: set[str] = set()
        for name in dict.fromkeys(name for page in pages for item in page.items for name in item):
            if reason := self._prepare(name):
                self._unlearned[name] = reason

    def learn(self) -> Learned:
        count = min(TAUGHT_PAGES, -(-len(self._pages) // 3))
        taught = self._pages[:count]
        model, trials = self._attempt(taught)
        # That the spider gave no value may be its own fault, so this is taught only where it helps.
        if inventing := {name for name, trial in trials.items() if trial.invented}:
            self._optional = inventing
            second = self._attempt(taught)
            self._optional = {
                n
                for n in inventing & second[1].keys()
                if _merit([second[1][n]]) > _merit([trials[n]])
            }
            if self._optional:
                model, trials = second if self._optional == inventing else self._attempt(taught)
        # The pages that it got wrong show what the first ones did not.
        missed = [it.missed_pages[0] for it in trials.values() if it.right and it.missed_pages]
        if more := _distinct(missed)[: max(len(self._pages) - count - LEAST_PAGES, 0) // 3]:
            second = self._attempt(taught + more)
            if _merit(second[1].values()) >= _merit(trials.values()):
                taught, (model, trials) = taught + more, second
        # A field that fails would make the model doubt the layout, and with it the other fields.
        while faults := {name: fault for name, it in trials.items() if (fault := it.fault)}:
            self._drop(faults)
            model, trials = self._attempt(taught)
        learned = Learned(len(self._pages), self._pages[0].item_class, self._unlearned)
        if model:
            learned.saved_model, learned.records = model.dumps(), _records_of(model)
            learned.fields = {
                name: LearnedField(
                    it.spelling, it.right, it.checked, bool(it.invented), self._looks(name)
                )
                for name, it in trials.items()
            }
            if self._unlearned.keys() <= {*self._template.constants, *self._template.url_fields}:
                learned.template = self._template
        return learned

    def _prepare(self, name: str) -> str | None:
        """Find how a field's values are labels, or say why they are none."""
        shown = [
            (item[name], presence)
            for page, presence in zip(self._pages, self._presences, strict=True)
            for item in page.items
            if not is_blank(item.get(name))
        ]
        if not shown:
            self._template.constants[name] = None
            return TOO_RARE
        if all(clean_url(str(leaves(plain(it))[:1])) == str([own.page.url]) for it, own in shown):
            self._template.url_fields += [name] * isinstance(shown[0][0], str)
            return "it is the page's URL"
        # One with a digit may be the date or the number of this run.
        if isinstance(first := shown[0][0], str | bool) and not any(map(str.isdigit, str(first))):
            items = (item for page in self._pages for item in page.items)
            if all(item.get(name) == first for item in items):
                self._template.constants[name] = clean_label(first)
        if (spelling := Spelling.of([value for value, _ in shown])) is None:
            return f"a model gives no value like {first!r:.40}"
        spelling = replace(spelling, placeholder=_placeholder(shown))
        spelling = spelling.located([it for it in shown if not spelling.is_missing(it[0])])
        if any(_varies(page, name) for page in self._pages):
            if not spelling.is_scalar:
                return "it is a list, and a page gives several items"
            self._parts.add(name)
        self._spellings[name] = spelling
        return None

    def _attempt(self, taught: list[SampledPage]) -> tuple[Model | None, dict[str, _Trial]]:
        while model := self._train(taught):
            if not (absent := self._absent(model)):
                return model, self._try(model, taught)
            self._drop(dict.fromkeys(absent, _ABSENT))
        return None, {}

    def _train(self, taught: list[SampledPage]) -> Model | None:
        """A field that makes training fail is dropped."""
        try:
            return train(self._examples(taught, self._spellings)) if self._spellings else None
        except (ExamplesError, TrainingError):
            faults = {name: it for name in self._spellings if (it := self._refusal(taught, name))}
            self._drop(faults or dict.fromkeys(self._spellings, "no rule gives its values"))
            return self._train(taught)

    def _refusal(self, taught: list[SampledPage], name: str) -> str | None:
        try:
            train(self._examples(taught, [name]))
        except ExamplesError:
            return "its values are of no kind that a model gives"
        except TrainingError:
            return _ABSENT
        return None

    def _absent(self, model: Model) -> list[str]:
        lost = Counter(problem.field for problem in model.report.problems)
        taught = sum(it.labels for name, it in model.report.fields.items() if name == RECORDS)
        absent = [
            n for n, it in model.report.fields.items() if n != RECORDS and 2 * it.found < it.labels
        ]
        parts = self._parts & self._spellings.keys()
        return absent + [it for it in parts if 2 * lost[f"{RECORDS}.{it}"] * len(parts) > taught]

    def _examples(self, pages: list[SampledPage], names: Iterable[str]) -> Iterator[dict[str, Any]]:
        spellings = {name: self._spellings[name] for name in names}
        for page in pages:
            rows = [
                {name: it.label(item.get(name), page.page) for name, it in spellings.items()}
                for item in page.items
            ]
            fields = {
                name: label
                for name, label in rows[0].items()
                if name not in self._parts and (label is not None or name in self._optional)
            }
            if parts := [name for name in spellings if name in self._parts]:
                fields[RECORDS] = [{name: row[name] for name in parts} for row in rows]
            yield {
                "url": page.url,
                "html": page.html,
                "time": page.time,
                "fields": clean_label(fields),
            }

    def _try(self, model: Model, taught: list[SampledPage]) -> dict[str, _Trial]:
        table = Table(model.fields, _records_of(model))
        answers = [
            (page, item, {n: it.value for n, it in row.items() if it.confidence >= MIN_CONFIDENCE})
            for page in self._pages
            if not any(page is other for other in taught)
            for item, row in zip(
                page.items,
                table.aligned(page.items, model.extract(page.page), page.page),
                strict=True,
            )
        ]
        trials = {}
        for name, spelling in self._spellings.items():
            pairs = [(row.get(name), item.get(name)) for _, item, row in answers]
            trial = trials[name] = _Trial(spelling.fitted(pairs, self._pages[0].url))
            for page, item, row in answers:
                if not _count(trial, trial.spelling.spell(row.get(name), page.url), item.get(name)):
                    trial.missed_pages.append(page)
        return trials

    def _looks(self, name: str) -> list[str]:
        spelling, items = self._spellings[name], (it for page in self._pages for it in page.items)
        return usual_looks(plain(it[name]) for it in items if not spelling.is_missing(it.get(name)))

    def _drop(self, reasons: dict[str, str]) -> None:
        self._unlearned |= reasons
        self._spellings = {n: it for n, it in self._spellings.items() if n not in reasons}


def _count(trial: _Trial, answer: Any, value: Any) -> bool:
    """Count one answer. False if it misses the spider's value."""
    if trial.spelling.is_missing(value):
        trial.invented += answer is not None
        return True
    wanted, given = clean_label(plain(value)), plain(answer)
    is_long = isinstance(wanted, str) and wanted.count(" ") > 20
    is_right = given == wanted or (is_long and agrees(given, wanted))
    trial.right += is_right
    trial.silent += answer is None
    trial.wrong += not is_right and answer is not None
    return is_right


def _merit(trials: Iterable[_Trial]) -> tuple[int, int]:
    sound = [trial for trial in trials if not trial.fault]
    return len(sound), -sum(len(trial.missed_pages) + trial.invented for trial in sound)


def _placeholder(shown: Sequence[tuple[Any, Presence]]) -> Any:
    """The commonest text or zero, if it is not on its pages, as the field's other values are."""
    scalars = [(plain(it), page) for it, page in shown if isinstance(it, str) or it == 0]
    if not scalars or any(isinstance(value, bool) for value, _ in shown):
        return None
    counts = Counter(value for value, _ in scalars)
    for value, _ in counts.most_common(2):
        own = [page for it, page in scalars if it == value][:3]
        others = [(it, page) for it, page in shown if plain(it) != value][:3]
        if (
            others
            and (value == 0 or counts[value] > 1)
            and not any(_holds(it, value) for it in own)
        ):
            return value if all(_holds(page, plain(it)) for it, page in others) else None
    return None


def _holds(presence: Presence, value: Any) -> bool:
    is_number = isinstance(value, int | float)
    return presence.holds("number", value) if is_number else presence.holds("text", str(value))


def _varies(page: SampledPage, name: str) -> bool:
    return len({repr(item.get(name)) for item in page.items}) > 1


def _records_of(model: Model) -> str | None:
    return RECORDS if RECORDS in model.fields else None


def _distinct(pages: list[SampledPage]) -> list[SampledPage]:
    return list({page.url: page for page in pages}.values())


def _is_readable(page: SampledPage) -> bool:
    try:
        return page.page.cut_at is None
    except PageError:
        return False
