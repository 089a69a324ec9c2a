"""A store's fields: those that someone declared, and those that imported labels show."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from scrapy_srv.errors import ExamplesError
from scrapy_srv.schema.labels import checked_example, leaves, shapes_of
from scrapy_srv.schema.spec import Example, FieldSpec, as_list
from scrapy_srv.store.database import Database
from scrapy_srv.store.labels import Labels
from scrapy_srv.values.forms import FORMS, Form, form_of


class Fields:
    def __init__(self, db: Database, labels: Labels) -> None:
        self._db = db
        self._labels = labels
        self._inferred: tuple[object, dict[str, FieldSpec]] = None, {}

    def all(self) -> dict[str, FieldSpec]:
        declared = self._declared()
        if self._inferred[0] != (revision := self._labels.revision()):
            self._inferred = revision, self._infer()
        return {name: s for name, s in self._inferred[1].items() if name not in declared} | declared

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

    def declare(self, spec: FieldSpec) -> None:
        with self._db.transaction():
            self._check_free(spec.name)
            for part in spec.parts:
                _check_name(part)
            self._write([*self._declared().values(), spec])

    def adopt(self, specs: Mapping[str, FieldSpec]) -> None:
        """Declare a model's fields, so that its answers can be checked before any is labelled."""
        with self._db.transaction():
            self._write([*(dict(specs) | self._declared()).values()])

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

    def rename(self, name: str, new_name: str) -> None:
        with self._db.transaction():
            self._check_free(new_name)
            self._map_names(lambda old: new_name if old == name else old)

    def delete(self, name: str) -> None:
        with self._db.transaction():
            self._map_names(lambda old: None if old == name else old)

    def _map_names(self, new_name: Callable[[str], str | None]) -> None:
        """Each page gets a new label, so the earlier one is still in the store."""
        specs = self._declared().items()
        self._write([replace(spec, name=new) for old, spec in specs if (new := new_name(old))])
        for label in self._labels.all():
            changed = {
                key: {
                    new: value for old, value in label.data[key].items() if (new := new_name(old))
                }
                for key in ("fields", "positions")
                if key in label.data
            }
            self._labels.save(label.page, label.data | changed, label.origin)

    def _check_free(self, name: str) -> None:
        _check_name(name)
        if name in self.all():
            raise ExamplesError(f"There is a field called {name!r} already.")

    def _declared(self) -> dict[str, FieldSpec]:
        declared = self._db.setting("fields", {})
        return {name: FieldSpec.from_data(name, data) for name, data in declared.items()}

    def _write(self, specs: list[FieldSpec]) -> None:
        self._db.set_setting("fields", {spec.name: spec.to_data() for spec in specs})

    def _infer(self) -> dict[str, FieldSpec]:
        return _specs_of([label.data.get("fields", {}) for label in self._labels.all()])


def checked_form(name: str) -> Form:
    if name not in FORMS:
        raise ExamplesError(f"The form {name!r} is not one of: {', '.join(FORMS)}.")
    return name


def _examples(examples: Iterable[Mapping[str, Any]]) -> list[Example]:
    """The labels alone, as training reads them."""
    return [checked_example({**example, "html": ""}, n) for n, example in enumerate(examples, 1)]


def _check_name(name: str) -> None:
    if not name or "." in name:
        raise ExamplesError(f"{name!r} cannot name a field: a name is not empty, and has no dot.")


def _specs_of(labelled: list[dict[str, Any]]) -> dict[str, FieldSpec]:
    by_name: dict[str, list[Any]] = {}
    for fields in labelled:
        for name, label in fields.items():
            by_name.setdefault(name, []).append(label)
    return {name: _spec_of(name, labels) for name, labels in by_name.items()}


def _spec_of(name: str, labels: list[Any]) -> FieldSpec:
    values = [value for label in labels for value in as_list(label)]
    if records := [value for value in values if isinstance(value, dict)]:
        return FieldSpec(name, "records", parts=_specs_of(records))
    forms = {form_of(value) for value in values if value is not None}
    many = any(isinstance(label, list) for label in labels)
    return FieldSpec(name, "many" if many else "one", forms.pop() if len(forms) == 1 else "text")
