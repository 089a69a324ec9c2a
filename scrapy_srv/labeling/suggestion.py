"""What a model makes of a page, in the form in which the labelling page pre-fills it."""

from collections.abc import Sequence

from scrapy_srv.labeling.learner import Knowledge
from scrapy_srv.labeling.messages import Json
from scrapy_srv.labeling.remote import Remote
from scrapy_srv.labeling.sheet import Sheet
from scrapy_srv.model.model import Model
from scrapy_srv.model.result import Result
from scrapy_srv.page import Page
from scrapy_srv.store.columns import StoredField, converted

MIN_GUESS_CONFIDENCE = 0.05
MAX_PICTURES = 300
MAX_HIDDEN_VALUES = 200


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
    pictures = []
    if picture_model:
        judged = result if picture_model is model else picture_model.extract(sheet.page)
        label |= {"images": judged.images, "lead_image": judged.lead_image}
        pictures = _pictures(sheet, judged, remote)
    return {
        "suggestion": sheet.draft_of(label, fields),
        "guesses": sheet.draft_of(guessed, fields).answers,
        "confidence": knowledge.confidences(result),
        "pictures": pictures,
    }


def hidden_values(page: Page) -> list[tuple[str, str]]:
    """Values that cannot be clicked, each with its name, for a person to choose from."""
    values = [("title", page.title), *page.meta.items()]
    values += [(" ".join(value.path), value.text) for value in page.json_values]
    return [(name, text) for name, text in values if 0 < len(text) < 500][:MAX_HIDDEN_VALUES]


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
