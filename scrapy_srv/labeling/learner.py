"""Retrains in the background whenever the labels change, to pre-fill the next page.

Its model is a draft that lives in memory. Crawls get a model only through a checked promotion.
"""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from scrapy_srv.collecting.choice import rescore
from scrapy_srv.errors import SrvError
from scrapy_srv.labeling.prefill import starting_model
from scrapy_srv.model.model import Model
from scrapy_srv.model.result import Result
from scrapy_srv.retraining.training import train_on
from scrapy_srv.schema.report import LabelProblem
from scrapy_srv.store import Store
from scrapy_srv.store.columns import StoredField

POLL_SECONDS = 1
"""How soon labels that another process saved are noticed."""
QUIET_SECONDS = 0.2
"""Without a request, after which the browser has probably shown its page."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Knowledge:
    """What the learner knows, replaced as a whole so that other threads never see half of it."""

    model: Model | None
    fields: Sequence[StoredField] = ()
    """As the model knows them, which is not as they are if they have been edited since."""
    generation: int = 0
    pages: int = 0
    problems: tuple[LabelProblem, ...] = ()
    error: str = ""

    def confidences(self, result: Result) -> dict[str, float]:
        """By each field's id."""
        return {it.id: result.confidence.get(it.name, 0) for it in self.fields}


class Learner:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.knowledge = Knowledge(None)
        self._learned: object = None
        self._requests, self._quiet_at = 0, 0.0
        self._stopped = False
        self._changed = threading.Condition()
        self.restart()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._learned != self._revision()

    def restart(self) -> None:
        """Answer with the store's starting model until the labels have taught a better one."""
        model = starting_model(self._store)
        self._start = model, self._store.fields.identified(model.fields if model else {})
        self.knowledge = Knowledge(*self._start, self.knowledge.generation + 1)
        self._learned = None

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Hold up the learner at its next step, for something that a person is waiting for."""
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1
            self._quiet_at = time.monotonic() + QUIET_SECONDS
            with self._changed:
                self._changed.notify_all()

    def stop(self) -> None:
        """Training under way is abandoned with its thread: nothing of it is saved anyway."""
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _revision(self) -> object:
        return self._store.labels.revision(), self._store.fields.listed()

    def _give_way(self, *progress: object) -> None:
        """For a second at most, so that a stream of requests cannot starve it."""
        deadline = time.monotonic() + POLL_SECONDS
        while (now := time.monotonic()) < deadline and (self._requests or now < self._quiet_at):
            time.sleep(QUIET_SECONDS / 8)

    def _run(self) -> None:
        while not self._stopped:
            try:
                self._give_way()
                if self.busy:
                    self._catch_up()
                    continue
            except SrvError as error:
                if not self._stopped:
                    logger.warning("%s", error)
            with self._changed:
                self._changed.wait(POLL_SECONDS)

    def _catch_up(self) -> None:
        revision = self._revision()
        knowledge = self._learn()
        # Half of a change of the fields may have been read.
        if self._revision() != revision and self._store.fields.listed() != knowledge.fields:
            return
        self.knowledge, self._learned = knowledge, revision
        if knowledge.model:
            for _ in rescore(self._store, knowledge.model):
                self._give_way()
                if self._stopped or self.busy:
                    return

    def _learn(self) -> Knowledge:
        generation = self.knowledge.generation + 1
        try:
            fields, examples = self._store.fields.listed(), list(self._store.labels.examples())
            if not examples:
                return Knowledge(*self._start, generation)
            model = train_on(self._store, examples, self._give_way)
        except Exception as error:
            # Whatever went wrong, the person can go on labelling, and should hear of it.
            if not isinstance(error, SrvError):
                logger.exception("Training failed")
            return Knowledge(*self._start, generation, error=str(error))
        return Knowledge(model, fields, generation, len(examples), tuple(model.report.problems))
