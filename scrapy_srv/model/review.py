"""Trying a new model on its own examples: those with labels, and those without."""

from collections.abc import Iterator, Sequence

from scrapy_srv.errors import PageError
from scrapy_srv.fields.layouts.teaching import gives
from scrapy_srv.model.model import MIN_CONFIDENCE, Model
from scrapy_srv.schema.report import Ambiguity, LabelProblem
from scrapy_srv.schema.spec import Answer, Example, as_list

MAX_PAGES = 40
"""With more labelled pages than these, a model is not expected to fit each one."""
MAX_UNLABELLED = 200
SURE = 0.9


def failures(model: Model, examples: Sequence[Example]) -> Iterator[LabelProblem]:
    """The labels that are on their pages, but that the model does not give back."""
    known = {(own.url, own.field.partition(".")[0]) for own in model.report.problems}
    for example in examples if len(examples) <= MAX_PAGES else ():
        answers = model.answers(example.parse())
        for name, label in example.labels.items():
            answer = answers.get(name, Answer(None, 0.0))
            values = as_list(answer.value) if answer.confidence >= MIN_CONFIDENCE else []
            labels = as_list(label)
            # The labels may be a list's first few.
            if (example.url, name) not in known and not gives(
                values[: len(labels) or None], labels
            ):
                yield LabelProblem(example.url, name, label, f"is not given back: {_why(answer)}")


def _why(answer: Answer) -> str:
    if not as_list(answer.value):
        return "no rule fits both this page and the others"
    if answer.confidence < MIN_CONFIDENCE:
        return f"the best guess, {answer.value!r:.80}, has confidence {answer.confidence:.2f}"
    return f"the other pages teach a rule that gives {answer.value!r:.80} here"


def ambiguities(model: Model, unlabelled: Sequence[Example]) -> list[Ambiguity]:
    """For each field whose hypotheses part, the page on which it is least sure."""
    worst: dict[str, tuple[float, Ambiguity]] = {}
    for example in unlabelled[:MAX_UNLABELLED]:
        try:
            evidence = model.extract(example.parse()).evidence
        except PageError:
            continue
        for name, own in evidence.items():
            if own.rivals and own.confidence < worst.get(name, (SURE,))[0]:
                values = own.value, *(value for value, _ in own.rivals)
                worst[name] = own.confidence, Ambiguity(example.url, name, values)
    return [ambiguity for _, ambiguity in worst.values()]
