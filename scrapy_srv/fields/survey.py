"""Looking for every label on its page, to settle each field's form and report what is lost."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from scrapy_srv.errors import ExamplesError, PageError
from scrapy_srv.fields.batches import in_batches
from scrapy_srv.fields.layouts.locating import Finder
from scrapy_srv.fields.layouts.places import View
from scrapy_srv.fields.spellings import Spelling, spellings_of
from scrapy_srv.page.document import is_json
from scrapy_srv.schema.labels import leaves, rewritten, shapes_of
from scrapy_srv.schema.report import FieldSummary, LabelProblem, Progress, TrainingReport
from scrapy_srv.schema.spec import Example, FieldSpec
from scrapy_srv.values.forms import FORMS, Form, Scalar

Column = tuple[str, str]
"""A field's name and, in a record, the part's."""


@dataclass
class _Reading:
    """What became of a column's labels under one spelling."""

    values: dict[tuple[int, Scalar], Scalar | None] = field(default_factory=dict)
    found: int = 0
    lost: list[LabelProblem] = field(default_factory=list)
    hidden: set[int] = field(default_factory=set)
    scripted: int = 0

    def extend(self, later: "_Reading") -> None:
        self.values |= later.values
        self.found += later.found
        self.lost += later.lost
        self.hidden |= later.hidden
        self.scripted += later.scripted


_Readings = dict[Column, dict[Spelling, _Reading]]


class Survey(NamedTuple):
    specs: dict[str, FieldSpec]
    examples: list[Example]
    report: TrainingReport


def survey(
    examples: Sequence[Example],
    chosen: Mapping[str, str],
    progress: Progress,
    unsought: frozenset[str] = frozenset(),
) -> Survey:
    """The labels of `unsought` fields count as found, since their learner looks for them itself."""
    shapes = shapes_of(examples)
    columns: dict[Column, list[Scalar]] = defaultdict(list)
    for example in examples:
        for name, part, label in leaves(example):
            columns[name, part].append(label)
    _check_forms(chosen, {*shapes, *map(_title, columns)})
    spellings = {
        column: [*spellings_of(labels, chosen.get(_title(column)))]
        for column, labels in columns.items()
    }
    readings, refused = _look_through(examples, spellings, unsought, progress)
    report = TrainingReport({name: FieldSummary() for name in shapes})
    report.problems += (
        LabelProblem(examples[number].url, name, label, f"is left out, because {reason}")
        for number, reason in refused.items()
        for name, label in examples[number].labels.items()
    )

    values: dict[int, dict[tuple[str, str, Scalar], Scalar | None]] = defaultdict(dict)
    hidden: dict[int, set[str]] = defaultdict(set)
    specs = {
        name: FieldSpec(name, shape, chosen.get(name, "text")) for name, shape in shapes.items()
    }
    for (name, part), options in readings.items():
        spelling = _best(_title((name, part)), options)
        reading = options[spelling]
        for (number, label), value in reading.values.items():
            values[number][name, part, label] = value
        for number in reading.hidden:
            hidden[number].add(name)
        report.fields[name].labels += len(columns[name, part])
        report.fields[name].found += reading.found
        report.problems += reading.lost
        whole = all(_is_whole(label, value) for (_, label), value in reading.values.items())
        spec = FieldSpec(
            part or name,
            "one" if part else shapes[name],
            spelling.form,
            whole=whole and spelling.form == "number",
            scripted=2 * reading.scripted > reading.found,
        )
        (specs[name].parts if part else specs)[part or name] = spec
    _order_parts(specs, examples)
    for name in {name for own in examples if is_json(own.html) for name in own.labels}:
        specs[name] = replace(specs[name], json=True)
    kept = [
        replace(rewritten(own, shapes, values[n]), hidden=frozenset(hidden[n]))
        for n, own in enumerate(examples)
        if n not in refused
    ]
    return Survey(specs, kept, report)


def _is_whole(label: Scalar, value: Scalar | None) -> bool:
    """Whether a label is written as an integer, as `1,200` is and `19.00` is not."""
    if not isinstance(label, str) or not isinstance(value, float):
        return not isinstance(label, float)
    return "".join(filter(str.isdecimal, label)) == f"{abs(value):.0f}" and value.is_integer()


def _title(column: Column) -> str:
    return ".".join(filter(None, column))


def _check_forms(chosen: Mapping[str, str], known: set[str]) -> None:
    for name, form in chosen.items():
        if name not in known:
            raise ExamplesError(
                f"a form is given for {name!r}, but the fields are {', '.join(sorted(known))}"
            )
        if form not in FORMS:
            raise ExamplesError(f"{name}: the form {form!r} is not one of {', '.join(FORMS)}")


def _order_parts(specs: dict[str, FieldSpec], examples: Sequence[Example]) -> None:
    """Give records their parts in the labels' order, those that are always null included."""
    for name, spec in specs.items():
        if spec.shape == "records":
            for part in dict.fromkeys(p for own in examples for r in own.values(name) for p in r):
                spec.parts[part] = spec.parts.pop(part, FieldSpec(part))


def _look_through(
    examples: Sequence[Example],
    spellings: dict[Column, list[Spelling]],
    unsought: frozenset[str],
    progress: Progress,
) -> tuple[_Readings, dict[int, str]]:
    """What became of all labels, and why each page that could not be read was refused."""
    work, numbered = partial(_look_at_batch, spellings, unsought), [*enumerate(examples)]
    readings, refused = work([])
    for later, reasons in in_batches(
        work, numbered, "Finding labels", progress, pages=len(examples)
    ):
        refused |= reasons
        for column, options in later.items():
            for spelling, reading in options.items():
                readings[column][spelling].extend(reading)
    return readings, refused


def _look_at_batch(
    spellings: dict[Column, list[Spelling]],
    unsought: frozenset[str],
    examples: Sequence[tuple[int, Example]],
) -> tuple[_Readings, dict[int, str]]:
    readings = {column: {one: _Reading() for one in own} for column, own in spellings.items()}
    refused = {}
    for number, example in examples:
        try:
            _look(number, example, readings, unsought)
        except PageError as error:
            refused[number] = str(error)
    return readings, refused


def _look(number: int, example: Example, readings: _Readings, unsought: frozenset[str]) -> None:
    view = View(example.parse())
    finder, revealing = Finder(view), Finder(view.revealed)
    missing = "is not on the page"
    if view.page.cut_at is not None:
        missing = "is not in the part of the page that could be read, which nests too deeply"
    for name, part, label in leaves(example):
        for spelling, reading in readings[name, part].items():
            value = reading.values[number, label] = spelling.read(label, view.page)
            spec = FieldSpec(name, form=spelling.form).as_found
            if value is not None and (spec.is_choice or name in unsought):
                reading.found += 1  # What shows a choice is found only by comparing pages.
            elif value is not None and _is_hidden(value, spec.form, finder, revealing):
                reading.found += 1
                reading.hidden.add(number)
            elif value is not None and finder.has(value, spec.form):
                reading.found += 1
                reading.scripted += finder.is_scripted(value, spec.form)
            else:
                reason = missing if value is not None else f"is not a {spelling.form}"
                title = _title((name, part))
                reading.lost.append(
                    LabelProblem(example.url, title, label, reason, finder.nearest(label))
                )
    view.close()


def _is_hidden(label: Scalar, form: Form, finder: Finder, revealing: Finder) -> bool:
    shown = finder.plainness(label, form)
    return form != "url" and shown < 2 and revealing.plainness(label, form) > shown


def _best(title: str, options: dict[Spelling, _Reading]) -> Spelling:
    """The spelling that finds most labels. One mistyped `45 cm` does not make a column numbers."""
    best = max(options, key=lambda own: options[own].found / (3 if own.loose else 1))
    chosen = options[best]
    for other, reading in options.items():
        if other.form == best.form and chosen.found == reading.found > 0:
            for key, value in chosen.values.items():
                rival = reading.values[key]
                if value != rival and None not in (value, rival) and not chosen.lost:
                    raise ExamplesError(
                        f"{title}: {key[1]!r} could be {value} or {rival}, and the page has both; "
                        f"write the one that you mean in that way"
                    )
    return best
