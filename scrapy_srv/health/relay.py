"""Carries workers' messages to the machine that has the store, and references back, by Redis."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from scrapy_srv.errors import StoreError
from scrapy_srv.health.history import History, Message
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.runs import SILENCE

FORMAT = 1


class Relay:
    """Stands in for the history on a worker. `project` keeps projects on one server apart."""

    def __init__(self, url: str, project: str) -> None:
        try:
            import redis
        except ImportError:
            raise StoreError("SRV_REDIS_URL needs the `redis` extra of scrapy-srv.") from None
        self._errors = (redis.RedisError, ValueError)
        self._prefix = f"srv:{project}"
        with self._explained():
            self._redis: Any = redis.Redis.from_url(url, socket_timeout=30)
            self._redis.ping()

    def close(self) -> None:
        self._redis.close()

    def join(self, spider: str) -> str:
        """Workers share a run from when the first one starts until the first one ends."""
        key, fresh = f"{self._prefix}:run:{spider}", uuid4().hex
        with self._explained():
            pipeline = self._redis.pipeline().set(key, fresh, nx=True, ex=SILENCE).get(key)
            return str(pipeline.execute()[1].decode())

    def post(self, run: str, spider: str, messages: Iterable[Message]) -> None:
        batch = {"format": FORMAT, "run": run, "spider": spider, "messages": (sent := [*messages])}
        key = f"{self._prefix}:run:{spider}"
        with self._explained():
            self._redis.rpush(f"{self._prefix}:messages", zlib.compress(json.dumps(batch).encode()))
            if self._redis.get(key) != run.encode():
                return
            if any(message.get("worker", {}).get("reason") for message in sent):
                self._redis.delete(key)
            else:
                self._redis.expire(key, SILENCE)

    def reference(self, subject: Subject) -> Reference:
        with self._explained():
            return Reference.loads(self._redis.hget(f"{self._prefix}:references", subject.key))

    def deliver(self, history: History) -> None:
        """Move waiting messages into the store. Each leaves Redis only once it is saved."""
        key = f"{self._prefix}:messages"
        with self._explained():
            for _ in range(self._redis.llen(key)):
                if (packed := self._redis.lindex(key, 0)) is None:
                    break
                batch = json.loads(zlib.decompress(packed))
                if batch["format"] > FORMAT:
                    raise StoreError("A worker runs a newer scrapy-srv. Upgrade this machine's.")
                history.post(batch["run"], batch["spider"], batch["messages"])
                self._redis.lrem(key, 1, packed)

    def publish(self, history: History) -> None:
        """Give the workers what healthy runs have taught, for their next run."""
        with self._explained():
            for key, data in history.references():
                self._redis.hset(f"{self._prefix}:references", key, data)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            raise StoreError(f"Cannot use the Redis server of SRV_REDIS_URL: {error}") from error
