"""Retrains in the background whenever the labels change, to pre-fill the next page.

Its model is a draft that lives in memory. Crawls get a model only through a checked promotion.
"""

import logging
import threading
import time
from dataclasses import dataclass

from scrapy_srv.collecting.choice import rescore
from scrapy_srv.errors import SrvError
from scrapy_srv.model.model import Model
from scrapy_srv.retraining.training import base_model, train_on
from scrapy_srv.schema.report import LabelProblem
from scrapy_srv.store import Store

POLL_SECONDS = 1
"""How soon labels that another process saved are noticed."""
HEAD_START_SECONDS = 0.5
"""For the next page to open before training competes with it."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Knowledge:
    """What the learner knows, replaced as a whole so that other threads never see half of it."""

    model: Model | None
    generation: int = 0
    pages: int = 0
    problems: tuple[LabelProblem, ...] = ()
    error: str = ""


class Learner:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.starting_model = (
            store.versions.load() if store.versions.current() else base_model(store)
        )
        self.knowledge = Knowledge(self.starting_model)
        self._learned = (0, 0)
        self._stopped = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._learned != self._store.labels.revision()

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def wait_for_model(self, seconds: float) -> None:
        """Give the learner that long to have a model, if it has none yet."""
        with self._changed:
            self._changed.wait_for(lambda: self.knowledge.model or not self.busy, seconds)

    def stop(self) -> None:
        """Training under way is abandoned with its thread: nothing of it is saved anyway."""
        self._stopped = True
        self.wake()

    def _run(self) -> None:
        while not self._stopped:
            try:
                if self.busy:
                    self._catch_up()
            except SrvError as error:
                if not self._stopped:
                    logger.warning("%s", error)
            with self._changed:
                self._changed.wait_for(lambda: self._stopped or self.busy, POLL_SECONDS)

    def _catch_up(self) -> None:
        if self.knowledge.generation:
            time.sleep(HEAD_START_SECONDS)
        revision = self._store.labels.revision()
        self.knowledge = self._learn()
        self._learned = revision
        self.wake()
        if model := self.knowledge.model:
            for _ in rescore(self._store, model):
                if self._stopped or self.busy:
                    return

    def _learn(self) -> Knowledge:
        generation = self.knowledge.generation + 1
        try:
            examples = list(self._store.labels.examples())
            if not examples:
                return Knowledge(self.starting_model, generation)
            model = train_on(self._store, examples)
        except Exception as error:
            # Whatever went wrong, the person can go on labelling, and should hear of it.
            if not isinstance(error, SrvError):
                logger.exception("Training failed")
            return Knowledge(self.starting_model, generation, error=str(error))
        problems = tuple(model.report.problems)
        return Knowledge(model, generation, len(examples), problems)
