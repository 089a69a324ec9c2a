"""A trained model: what users save, load and extract with."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import resources
from itertools import chain, islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

from scrapy_srv.errors import ModelError
from scrapy_srv.images import ImageFilter
from scrapy_srv.model import file as model_file
from scrapy_srv.model.baseline import Baseline
from scrapy_srv.model.file import Images, Stage
from scrapy_srv.model.result import Evidence, Result
from scrapy_srv.model.switch import Switch
from scrapy_srv.page import Element, Page
from scrapy_srv.page.document import PageSource
from scrapy_srv.schema.report import TrainingReport
from scrapy_srv.schema.spec import Answer, FieldSpec
from scrapy_srv.utils.files import replacing
from scrapy_srv.values.forms import FORMS
from scrapy_srv.values.rendered import RenderedForm

MIN_CONFIDENCE = 0.5
BUILTINS = ("article", "auto", "images", "listing", "page", "product")

_MAX_POSITIONS = 500
_UNFINISHED_TEXT, _UNFINISHED_LIST = 0.4, 0.8
"""The most confidence in a value that may go on past a page's cut. A list's entries stay right."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`stages` are asked in order, each for the fields that are still without a sure answer.

    `report` says what became of the labels, and is empty in a model that was loaded.
    """

    fields: dict[str, FieldSpec] = field(default_factory=dict)
    stages: tuple[Stage, ...] = ()
    images: Images = None
    baseline: dict[str, Baseline] = field(default_factory=dict)
    report: TrainingReport = field(default_factory=TrainingReport)

    def __repr__(self) -> str:
        return f"<Model fields={list(self.fields)} images={self.images is not None}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A model pickles as its file, since what it has cached may not."""
        return self.loads, (self.dumps(),), {"version": self.version, "report": self.report}

    @property
    def image_filter(self) -> ImageFilter | None:
        return load_builtin("images").image_filter if self.images == "builtin" else self.images

    def with_images(self, images: Images) -> Self:
        """This model with another image filter, the built-in one, or none."""
        return replace(self, images=images)

    def without(self, names: Iterable[str]) -> Self:
        """This model without some of its fields."""
        gone = set(names)
        return replace(
            self,
            fields={name: own for name, own in self.fields.items() if name not in gone},
            stages=tuple(stage.without(gone) for stage in self.stages),
            baseline={name: own for name, own in self.baseline.items() if name not in gone},
        )

    @cached_property
    def reads_json(self) -> bool:
        """Whether it was taught a JSON response."""
        return any(spec.json for spec in self.fields.values())

    def extract(
        self, source: PageSource, url: str = "", *, min_confidence: float = MIN_CONFIDENCE
    ) -> Result:
        """The fields and pictures of a response, or of HTML. Raises PageError past the limits."""
        page = self._page(source, url)
        answers = self.answers(page)
        if page.cut_at is not None:
            answers = {name: _cut_short(own, page.cut_at) for name, own in answers.items()}
        evidence = {
            name: _evidence(page, self.fields[name], answers.get(name))
            for name in self._item_names(answers)
        }
        item = {
            name: own.value if own.confidence >= min_confidence else self.fields[name].empty()
            for name, own in evidence.items()
        }
        confidence = {name: own.confidence for name, own in evidence.items()}
        image_filter = self.image_filter
        pictures = image_filter.judge(page) if image_filter else []
        return Result(item, confidence, evidence, pictures, page.cut_at is not None)

    def _page(self, source: PageSource, url: str) -> Page:
        return Page.of(source, url, json=self.reads_json)

    def answers(self, page: Page) -> dict[str, Answer]:
        """Each field's best answer, as the rules found it."""
        return self._answers(page, list(self.fields))

    def _item_names(self, answers: dict[str, Answer]) -> list[str]:
        """All fields, but for those of the kinds of page that a switch did not choose."""
        others: set[str] = set()
        for switch in (stage for stage in self.stages if isinstance(stage, Switch)):
            chosen = load_builtin(switch.model_for(answers.get(switch.field)))
            others |= set(switch.names).difference(chosen.fields, [switch.field])
        return [name for name in self.fields if name not in others]

    def _answers(self, page: Page, names: list[str]) -> dict[str, Answer]:
        answers: dict[str, Answer] = {}
        for stage in self.stages:
            settled = set()
            if isinstance(stage, Switch):
                found = _by_kind(stage, page, names, answers.get(stage.field))
            else:
                found = stage.answers(page, names)
            for name, answer in found.items():
                if name not in answers or answer.confidence > answers[name].confidence:
                    answers[name] = answer
                if answer.final or answer.confidence >= MIN_CONFIDENCE:
                    settled.add(name)
            names = [name for name in names if name not in settled]
            if not names:
                break
        return answers

    def explain(
        self, source: PageSource, url: str = "", *, min_confidence: float = MIN_CONFIDENCE
    ) -> str:
        """Why each field has its value, or none, and why each picture is kept or dropped."""
        page = self._page(source, url)
        evidence = self.with_images(None).extract(page).evidence
        blocks = [_explain(name, own, min_confidence) for name, own in evidence.items()]
        if self.image_filter:
            from scrapy_srv.images.explanation import explain

            blocks.append(explain(self.image_filter, page))
        return "\n\n".join(blocks)

    def rules(self) -> str:
        """Every field's rules, as text to read and to diff."""
        rules = (rule for name in self.fields for s in self.stages for rule in s.describe(name))
        return "\n\n".join(rules)

    @cached_property
    def version(self) -> str:
        """A short hash of the model's content."""
        return _digest(self.dumps())

    def dumps(self) -> str:
        return model_file.write(
            model_file.Contents(self.fields, self.baseline, self.stages, self.images)
        )

    @classmethod
    def loads(cls, text: str, source: str = "the model") -> Self:
        saved = model_file.read(text, source)
        model = cls(saved.fields, saved.stages, saved.images, saved.baseline)
        vars(model)["version"] = _digest(text)
        return model

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one file. A reader sees the old file or the new one, never a part."""
        if Path(path).is_dir():
            raise ModelError(
                f"{fspath(path)} is a folder; a model is one file, so name a file in it"
            )
        with replacing(path) as file:
            file.write(self.dumps().encode(errors="backslashreplace"))


def load_file(source: str | PathLike[str]) -> Model:
    """Open a path, or `pkg:PACKAGE/PATH`."""
    name = fspath(source)
    scheme, _, rest = name.partition(":") if isinstance(source, str) else ("", "", "")
    try:
        package, _, inside = rest.partition("/")
        file = resources.files(package) / inside if scheme == "pkg" else Path(name).expanduser()
        return Model.loads(file.read_text(encoding="utf-8-sig"), name)
    except (OSError, ImportError, TypeError, ValueError) as error:
        raise ModelError(
            f"cannot read the model {name!r}: {error}. Train one with `scrapy srv train`, or name "
            f"a file, builtin:NAME, pkg:PACKAGE/PATH or store:FOLDER"
        ) from error


@cache
def load_builtin(name: str) -> Model:
    if name not in BUILTINS:
        known = ", ".join(f"builtin:{known}" for known in BUILTINS)
        raise ModelError(f"there is no model builtin:{name}; the built-in models are {known}")
    return load_file(f"pkg:scrapy_srv/builtin/{name}.json")


def _by_kind(
    switch: Switch, page: Page, names: list[str], kind: Answer | None
) -> dict[str, Answer]:
    """The answers of the model for a page's kind, which an earlier stage may have given."""
    if kind is None or kind.confidence < MIN_CONFIDENCE:
        kind = load_builtin(switch.default)._answers(page, [switch.field]).get(switch.field)
    model = load_builtin(switch.model_for(kind))
    own = [name for name in names if name in model.fields and name != switch.field]
    return model._answers(page, own) | ({switch.field: kind} if kind else {})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


def _cut_short(answer: Answer, cut_at: Element) -> Answer:
    """An answer from a page whose end is lost. One that reaches that end may lack a part."""
    unfinished = {cut_at, *cut_at.iterancestors()}
    if isinstance(answer.elements, list):
        last = next(reversed(answer.elements), None)
        last = next(iter(last.values()), None) if isinstance(last, dict) else last
        around = [last, *islice(last.iterancestors(), 2)] if isinstance(last, Element) else []
        is_open, ceiling = not unfinished.isdisjoint(around), _UNFINISHED_LIST
    else:
        is_open, ceiling = any(own is answer.elements for own in unfinished), _UNFINISHED_TEXT
    if not is_open and answer.value not in (None, []):
        return answer
    notes = (*answer.notes, "the page nests too deeply, so its end is lost, and may hold more")
    return replace(answer, confidence=min(answer.confidence, ceiling), notes=notes)


def _evidence(page: Page, spec: FieldSpec, answer: Answer | None) -> Evidence:
    if answer is None:
        return Evidence(spec.empty(), 0.0, notes=("the model has no rule for it on this site",))
    scored = tuple((spec.written(value), chance) for value, chance in answer.scored)
    value = _rendered(page, spec, answer.value, answer.elements)
    if value is None or value == []:
        return Evidence(spec.empty(), 0.0, (), answer.missed, None, scored, answer.notes)
    rivals = () if isinstance(FORMS[spec.form], RenderedForm) else answer.rivals
    return Evidence(
        spec.written(value),
        round(answer.confidence, 4),
        answer.matched,
        answer.missed,
        _position(page, answer.elements),
        scored,
        answer.notes,
        tuple((spec.written(own), _position(page, at)) for own, at in rivals),
    )


def _rendered(page: Page, spec: FieldSpec, value: Any, source: Any) -> Any:
    """A value that was found as plain text, in its field's form."""
    form = FORMS[spec.form]
    if value is None or not (spec.parts or isinstance(form, RenderedForm)):
        return value
    if isinstance(value, list):
        sources = source or [None] * len(value)
        return [_rendered(page, spec, *pair) for pair in zip(value, sources, strict=True)]
    if isinstance(value, dict):
        return {n: _rendered(page, p, value.get(n), source.get(n)) for n, p in spec.parts.items()}
    if not isinstance(form, RenderedForm):
        return value
    if source is None:
        in_json = chain(page.json_values, page.data.values() if spec.scripted else ())
        source = next((own for own in in_json if own.text == value), None)
    return form.render(value, source, page)


def _position(page: Page, elements: Any) -> Any:
    if isinstance(elements, list):
        # An XPath costs as much as its element has siblings.
        return [_position(page, e) for e in elements] if len(elements) <= _MAX_POSITIONS else None
    if isinstance(elements, dict):
        return {name: _position(page, element) for name, element in elements.items()}
    return page.xpath_of(elements) if isinstance(elements, Element) else None


def _explain(name: str, evidence: Evidence, min_confidence: float) -> str:
    if evidence.value is None or evidence.value == []:
        lines = [f"{name}: no answer"]
    elif evidence.confidence < min_confidence:
        lines = [
            f"{name}: no answer",
            f"  the best guess, {evidence.value!r:.200}, has confidence {evidence.confidence:.2f},"
            f" which is under {min_confidence:.2f}",
        ]
    else:
        lines = [f"{name}: {evidence.value!r:.300} (confidence {evidence.confidence:.2f})"]
    if isinstance(evidence.position, str):
        lines.append(f"  at {evidence.position}")
    lines += [f"  {note}" for note in evidence.notes]
    lines += [f"  + {cue}" for cue in evidence.matched]
    lines += [f"  - {cue}" for cue in evidence.missed]
    return "\n".join(lines)
