"""What a model makes of a page, in the form in which the labelling page pre-fills it."""

from collections import Counter
from collections.abc import Sequence

from scrapy_srv.labeling.learner import Knowledge
from scrapy_srv.labeling.messages import Json, PickedCell
from scrapy_srv.labeling.remote import Remote
from scrapy_srv.labeling.sheet import Sheet
from scrapy_srv.model.model import Model
from scrapy_srv.model.result import Result
from scrapy_srv.store import Store
from scrapy_srv.store.columns import StoredField, converted
from scrapy_srv.values.forms import Scalar

MIN_GUESS_CONFIDENCE = 0.05
MAX_PICTURES = 300
MAX_CHOICES = 20


def suggest(
    sheet: Sheet,
    fields: Sequence[StoredField],
    knowledge: Knowledge,
    picture_model: Model | None,
    remote: Remote,
) -> Json:
    model = knowledge.model
    result = model.extract(sheet.page) if model else Result()
    label, guessed = (
        converted(own, knowledge.fields, fields, sheet.reread) for own in labels_of(result)
    )
    # To be unsure of a value is not to say that the page lacks it, which Enter would teach.
    for name in guessed["fields"]:
        label["fields"].pop(name, None)
    pictures = []
    if picture_model:
        judged = result if picture_model is model else picture_model.extract(sheet.page)
        label |= {"images": judged.images, "lead_image": judged.lead_image}
        pictures = _pictures(sheet, judged, remote)
    return {
        "suggestion": sheet.draft_of(label, fields),
        "guesses": sheet.draft_of(guessed, fields).answers,
        "rivals": _rivals(sheet, result, [it for it in knowledge.fields if it in fields]),
        "confidence": knowledge.confidences(result),
        "pictures": pictures,
    }


def choices(store: Store, fields: Sequence[StoredField]) -> dict[str, list[Scalar]]:
    """The values to choose from, the commonest first, by the id of each field or part."""
    found: dict[str, list[Scalar]] = {}
    for field in fields:
        for part, column in enumerate(field.columns):
            if column.form == "boolean":
                found[column.id] = [True, False]
            elif column.form == "choice":
                labels = (it.data for it in store.labels.all())
                given = (it for it in labels if field.name in it.get("fields", {}))
                counts = Counter(row[part][0] for it in given for row in field.rows_of(it))
                found[column.id] = [it for it, _ in counts.most_common(MAX_CHOICES) if it]
    return found


def labels_of(result: Result) -> tuple[Json, Json]:
    """The answers that a crawl would get, and the guesses that it would be spared."""
    positions = {name: evidence.position for name, evidence in result.evidence.items()}
    guesses = {
        name: evidence.value
        for name, evidence in result.evidence.items()
        if evidence.value not in (None, [], result.item[name])
        and evidence.confidence >= MIN_GUESS_CONFIDENCE
    }
    return (
        {"fields": result.item, "positions": positions},
        {"fields": guesses, "positions": positions},
    )


def _rivals(
    sheet: Sheet, result: Result, fields: Sequence[StoredField]
) -> dict[str, list[PickedCell]]:
    """For each field whose rules disagree, all of their values, with the best first."""
    return {
        field.id: [sheet.picked_at(it) for it in ((own.value, own.position), *own.rivals)]
        for field in fields
        if field.shape == "one" and (own := result.evidence.get(field.name)) and own.rivals
    }


def _pictures(sheet: Sheet, judged: Result, remote: Remote) -> list[Json]:
    """The likeliest first, as the filter ranks them."""
    elements = {picture.url: picture.elements for picture in sheet.pictures}
    return [
        {
            "url": picture.url,
            "alt": picture.alt,
            "score": picture.score,
            "nodes": [sheet.node(element) for element in elements.get(picture.url, [])],
            "thumbnail": picture.url if remote.allows(picture.url) else None,
        }
        for picture in judged.pictures[:MAX_PICTURES]
    ]
