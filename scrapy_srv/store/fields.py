"""A store's fields: those that someone declared, and those that imported labels show."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from scrapy_srv.errors import ExamplesError
from scrapy_srv.schema.labels import checked_example, leaves, shapes_of
from scrapy_srv.schema.spec import Example, FieldSpec, as_list, read_specs
from scrapy_srv.store.columns import Placed, StoredField, converted
from scrapy_srv.store.database import Database
from scrapy_srv.store.labels import Labels
from scrapy_srv.utils.structs import to_plain
from scrapy_srv.values.forms import FORMS, Form, form_of


class Fields:
    def __init__(self, db: Database, labels: Labels) -> None:
        self._db = db
        self._labels = labels
        self._inferred: tuple[object, dict[str, FieldSpec]] = None, {}

    def all(self) -> dict[str, FieldSpec]:
        declared = self._declared()
        specs = {n: spec for n, spec in self._infer().items() if n not in declared} | declared
        order = self._db.setting("field_ids", {})
        return {name: specs[name] for name in order if name in specs} | specs

    def forms(self, examples: Iterable[Mapping[str, Any]]) -> dict[str, Form]:
        """The declared forms of what the examples give a value, as `train` takes them."""
        declared = self._declared()
        forms = {}
        for example in _examples(examples):
            for name, part, _ in leaves(example):
                if spec := declared.get(name):
                    forms[f"{name}.{part}" if part else name] = spec.parts.get(part, spec).form
        return forms

    def check(self, examples: Iterable[Mapping[str, Any]]) -> None:
        """Raise ExamplesError for labels that, once in the store, would stop every training."""
        shapes_of(_examples([*examples, *(label.data for label in self._labels.all())]))

    def listed(self) -> list[StoredField]:
        return self.identified(self.all())

    def identified(self, specs: Mapping[str, FieldSpec]) -> list[StoredField]:
        """These fields, perhaps a model's, with the ids that their names have or began with."""
        ids: dict[str, str] = self._db.setting("field_ids", {})
        taken = {ids[name] for name in specs if name in ids}

        def stored(spec: FieldSpec, title: str) -> StoredField:
            own = ids.get(title, f"{title}." if title in taken else title)
            parts = tuple(stored(part, f"{title}.{name}") for name, part in spec.parts.items())
            return StoredField(own, spec.name, spec.shape, spec.form, parts)

        return [stored(spec, name) for name, spec in specs.items()]

    def edit(
        self,
        fields: Sequence[StoredField],
        reread: Callable[[int, Placed, Form, Form], Placed],
        restoring: Collection[int] = (),
    ) -> list[int]:
        """Make these the fields, carry every label over, and return the ids of the new labels.

        `reread` also gets the page. To undo an edit, give the fields from before it and, as
        `restoring`, what it returned: pages not saved since then get their earlier labels back.
        """
        _check(fields)
        with self._db.transaction():
            before, declared, saved = self.listed(), self._declared(), []
            for label in self._labels.all():
                if label.id in restoring:
                    self._labels.take_back(label.page, label.id)
                    continue
                data = converted(label.data, before, fields, partial(reread, label.page))
                if self._labels.save(label.page, data, label.origin):
                    saved.append(self._labels.head(label.page))
            # Where nobody has chosen a form, training stays free to find it in the labels.
            free, plain = {it.id for it in before if it.name not in declared}, self._infer()
            self._write([f.spec for f in fields if f.id not in free or f.spec != plain.get(f.name)])
            ids = {f"{f.name}.{part.name}": part.id for f in fields for part in f.parts}
            self._db.set_setting("field_ids", {f.name: f.id for f in fields} | ids)
            retired = (self._retired() | {f.name for f in before}) - {f.name for f in fields}
            self._db.set_setting("retired_fields", sorted(retired))
        return saved

    def outdated(self, specs: Mapping[str, FieldSpec]) -> set[str]:
        """Those of a model's fields that someone has since renamed, deleted or changed."""
        declared = self._declared()
        changed = {n for n in specs if n in declared and _forms(specs[n]) != _forms(declared[n])}
        return changed | (self._retired() - self.all().keys()).intersection(specs)

    def adopt(self, specs: Mapping[str, FieldSpec]) -> None:
        """Declare a model's fields, so that its answers can be checked before any is labelled."""
        with self._db.transaction():
            wanted = {name: spec for name, spec in specs.items() if name not in self._retired()}
            self._write([*(wanted | self._declared()).values()])

    def set_form(self, name: str, form: Form) -> None:
        """`name` is a field, or a record's part as in `reviews.stars`."""
        field, _, part = name.partition(".")
        with self._db.transaction():
            spec = self.all().get(field)
            if spec and part in spec.parts:
                spec = replace(spec, parts=spec.parts | {part: FieldSpec(part, form=form)})
            elif spec and not part and not spec.parts:
                spec = replace(spec, form=form)
            else:
                raise ExamplesError(f"The store has no field or part called {name!r}.")
            self._write([*(self._declared() | {field: spec}).values()])

    def _retired(self) -> set[str]:
        return set(self._db.setting("retired_fields", []))

    def _declared(self) -> dict[str, FieldSpec]:
        inferred, declared = self._infer(), read_specs(self._db.setting("fields", {}))
        return {name: _with_paragraphs(spec, inferred.get(name)) for name, spec in declared.items()}

    def _write(self, specs: list[FieldSpec]) -> None:
        self._db.set_setting("fields", {spec.name: to_plain(spec) for spec in specs})

    def _infer(self) -> dict[str, FieldSpec]:
        if self._inferred[0] != (revision := self._labels.revision()):
            labels = [label.data.get("fields", {}) for label in self._labels.all()]
            self._inferred = revision, _specs_of(labels)
        return self._inferred[1]


def _examples(examples: Iterable[Mapping[str, Any]]) -> list[Example]:
    """The labels alone, as training reads them."""
    return [checked_example({**example, "html": ""}, n) for n, example in enumerate(examples, 1)]


def _check(fields: Sequence[StoredField]) -> None:
    names = [field.name for field in fields]
    for field in fields:
        if not field.name.strip() or "." in field.name:
            raise ExamplesError(
                f"{field.name!r} cannot name a field: a name is not empty, and has no dot."
            )
        if names.count(field.name) > 1:
            raise ExamplesError(f"The name {field.name!r} is taken.")
        if (field.shape == "records") != bool(field.parts):
            raise ExamplesError("Records need at least one part, and other fields have none.")
        if field.shape != "one" and "pairs" in (column.form for column in field.columns):
            raise ExamplesError("A table of names and values is one value, and in no list.")
        if field.form not in FORMS:
            raise ExamplesError(f"There is no form {field.form!r:.40}.")
        _check(field.parts)


def _forms(spec: FieldSpec) -> tuple[object, ...]:
    return spec.shape, {name: part.form for name, part in spec.parts.items()} or spec.form


def _specs_of(labelled: list[dict[str, Any]]) -> dict[str, FieldSpec]:
    by_name: dict[str, list[Any]] = {}
    for fields in labelled:
        for name, label in fields.items():
            by_name.setdefault(name, []).append(label)
    return {name: _spec_of(name, labels) for name, labels in by_name.items()}


def _spec_of(name: str, labels: list[Any]) -> FieldSpec:
    if any(isinstance(label, dict) for label in labels):
        return FieldSpec(name, form="pairs")
    values = [value for label in labels for value in as_list(label)]
    if records := [value for value in values if isinstance(value, dict)]:
        return FieldSpec(name, "records", parts=_specs_of(records))
    forms = {form_of(value) for value in values if value is not None}
    mixed = "paragraphs" if "paragraphs" in forms else "text"
    many = any(isinstance(label, list) for label in labels)
    return FieldSpec(name, "many" if many else "one", forms.pop() if len(forms) == 1 else mixed)


def _with_paragraphs(spec: FieldSpec, labelled: FieldSpec | None) -> FieldSpec:
    """A field that was declared as text keeps the paragraphs that its labels have."""
    if labelled is None:
        return spec
    parts = {n: _with_paragraphs(own, labelled.parts.get(n)) for n, own in spec.parts.items()}
    is_parted = (spec.form, labelled.form) == ("text", "paragraphs")
    return replace(spec, form=labelled.form if is_parted else spec.form, parts=parts)
