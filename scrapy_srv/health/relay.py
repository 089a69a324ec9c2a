"""Carries workers' messages to the machine that has the store, and references back, by Redis."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from scrapy_srv.errors import StoreError
from scrapy_srv.health.history import History
from scrapy_srv.health.messages import FORMAT, Batch, dumps, loads
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.runs import SILENCE, Worker

KEPT_REJECTS = 100
_DAMAGE = (ValueError, TypeError, LookupError, zlib.error)


class Relay:
    """Stands in for the history on a worker. `project` keeps projects on one server apart."""

    def __init__(self, url: str, project: str) -> None:
        try:
            import redis
        except ImportError:
            raise StoreError("SRV_REDIS_URL needs the `redis` extra of scrapy-srv.") from None
        self._errors = (redis.RedisError, ValueError)
        self._prefix = f"srv:{project}"
        self.rejects = f"{self._prefix}:rejected"
        with self._explained():
            self._redis: Any = redis.Redis.from_url(url, socket_timeout=30)

    def close(self) -> None:
        self._redis.close()

    def join(self, spider: str, worker: Worker) -> str:
        """Workers share a run for as long as any of them is running."""
        key = self._members(spider)

        def join(pipeline: Any) -> str:
            run = _running(pipeline.hvals(key))
            pipeline.multi()
            if run is None:
                run = uuid4().hex
                pipeline.delete(key)
            pipeline.hset(key, worker.id, dumps([run, worker])).expire(key, SILENCE)
            return run

        with self._explained():
            return str(self._redis.transaction(join, key, value_from_callable=True))

    def post(self, batch: Batch) -> None:
        key, pipeline = self._members(batch.spider), self._redis.pipeline()
        pipeline.rpush(f"{self._prefix}:messages", zlib.compress(dumps(batch).encode()))
        for message in batch.messages:
            if worker := message.worker:
                pipeline.hset(key, worker.id, dumps([batch.run, worker])).expire(key, SILENCE)
        with self._explained():
            pipeline.execute()

    def reference(self, subject: Subject, version: str) -> Reference:
        with self._explained():
            data = self._redis.hget(f"{self._prefix}:references", subject.key + version)
        return Reference.loads(data)

    def deliver(self, history: History) -> int:
        """Move waiting messages into the store, and say how many were too damaged to read.

        Each leaves Redis only once it is saved. One from a newer release waits for an upgrade.
        """
        key, newer, damaged = f"{self._prefix}:messages", 0, 0
        with self._explained():
            for _ in range(self._redis.llen(key)):
                if (packed := self._redis.lindex(key, newer)) is None:
                    break
                try:
                    text = zlib.decompress(packed)
                    if json.loads(text)["format"] > FORMAT:
                        newer += 1
                        continue
                    history.post(loads(text, Batch))
                except _DAMAGE:
                    damaged += 1
                    self._redis.lpush(self.rejects, packed)
                    self._redis.ltrim(self.rejects, 0, KEPT_REJECTS - 1)
                self._redis.lrem(key, 1, packed)
        if newer:
            raise StoreError("A worker runs a newer scrapy-srv. Upgrade this machine's.")
        return damaged

    def publish(self, history: History) -> None:
        """Give the workers what healthy runs have taught, for their next run."""
        key, fresh = f"{self._prefix}:references", set()
        with self._explained():
            for subject, version in history.references:
                fresh.add((subject.key + version).encode())
                data = history.reference(subject, version).dumps()
                self._redis.hset(key, subject.key + version, data)
            if fresh and (stale := set(self._redis.hkeys(key)) - fresh):
                self._redis.hdel(key, *stale)

    def _members(self, spider: str) -> str:
        return f"{self._prefix}:workers:{spider}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            raise StoreError(f"Cannot use the Redis server of SRV_REDIS_URL: {error}") from error


def _running(members: list[bytes]) -> str | None:
    for member in members:
        with suppress(*_DAMAGE):
            run, worker = loads(member, tuple[str, Worker])
            if worker.state == "running":
                return run
    return None
