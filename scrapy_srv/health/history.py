"""The history of runs, in the store.

A crawl reports in messages, which are plain data so that they can also travel through Redis.
Receiving one twice does no harm.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from scrapy_srv.errors import PageError
from scrapy_srv.health.drift import ENOUGH_PAGES, Finding, diagnose
from scrapy_srv.health.memory import lowest
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.runs import Run, Verdict, Worker
from scrapy_srv.health.tally import Tally
from scrapy_srv.store import Store

Message = Mapping[str, Any]

KEPT_RUNS = 200
_STEPS = [
    """
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        spider TEXT NOT NULL,
        started_at TEXT NOT NULL,
        settled INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE run_workers (
        run TEXT REFERENCES runs (id) ON DELETE CASCADE,
        id TEXT,
        data TEXT NOT NULL,
        PRIMARY KEY (run, id)
    );
    CREATE TABLE run_reports (
        run TEXT REFERENCES runs (id) ON DELETE CASCADE,
        subject TEXT,
        id TEXT,
        data TEXT NOT NULL,
        PRIMARY KEY (run, subject, id)
    );
    CREATE TABLE run_verdicts (
        run TEXT REFERENCES runs (id) ON DELETE CASCADE,
        subject TEXT,
        version TEXT NOT NULL,
        tally TEXT NOT NULL,
        findings TEXT NOT NULL,
        PRIMARY KEY (run, subject)
    );
    CREATE TABLE run_witnesses (
        run TEXT REFERENCES runs (id) ON DELETE CASCADE,
        subject TEXT,
        url TEXT,
        html BLOB NOT NULL,
        PRIMARY KEY (subject, url)
    );
    CREATE TABLE site_references (subject TEXT PRIMARY KEY, data TEXT NOT NULL);
    """
]


class History:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._db = store.db
        self._db.migrate("health", _STEPS)

    def join(self, spider: str) -> str:
        """The id of the run that a starting crawl belongs to."""
        return uuid4().hex

    def close(self) -> None:
        self.store.close()

    def post(self, run: str, spider: str, messages: Iterable[Message]) -> None:
        pages = []
        with self._db.transaction():
            for message in messages:
                if "page" in message:
                    pages.append(message["page"])
                else:
                    self._receive(run, spider, message)
        for page in pages:  # Each is parsed, which other writers should not wait for.
            with suppress(PageError):
                self.store.pages.queue(**page)

    def reference(self, subject: Subject) -> Reference:
        sql = "SELECT data FROM site_references WHERE subject = ?"
        return Reference.loads(self._db.value(sql, subject.key))

    def references(self) -> Iterator[tuple[str, str]]:
        """Each subject's key and its reference as text, read one at a time."""
        for (key,) in self._db.rows("SELECT subject FROM site_references"):
            yield key, self.reference(Subject.from_key(key)).dumps()

    def witnesses(self, run: Run, subject: Subject) -> dict[str, str]:
        """The remembered pages that a run saw, and kept because something was amiss."""
        rows = self._db.rows(
            "SELECT url, html FROM run_witnesses JOIN runs ON run = runs.id"
            " WHERE subject = ? AND number = ?",
            *(subject.key, run.number),
        )
        return {url: zlib.decompress(html).decode() for url, html in rows}

    def spiders(self) -> list[str]:
        return [row[0] for row in self._db.rows("SELECT DISTINCT spider FROM runs ORDER BY 1")]

    def runs(self, spider: str) -> Iterator[Run]:
        """The spider's runs, newest first."""
        sql = "SELECT id FROM runs WHERE spider = ? ORDER BY started_at DESC, number DESC"
        return (self.run(row[0]) for row in self._db.rows(sql, spider))

    def run(self, run: str, *, all_sites: bool = True) -> Run:
        """Without `all_sites`, only those with findings, since a broad crawl has very many."""
        [row] = self._db.rows("SELECT number, spider, started_at FROM runs WHERE id = ?", run)
        workers = self._db.rows("SELECT data FROM run_workers WHERE run = ?", run)
        verdicts = self._db.rows(
            "SELECT * FROM run_verdicts WHERE run = ? AND (? OR findings != '[]') ORDER BY subject",
            *(run, all_sites),
        )
        return Run(
            row["number"],
            row["spider"],
            row["started_at"],
            [Worker(**json.loads(worker["data"])) for worker in workers],
            [
                Verdict(
                    Subject.from_key(verdict["subject"]),
                    verdict["version"],
                    Tally.sum([json.loads(verdict["tally"])]),
                    [Finding(**finding) for finding in json.loads(verdict["findings"])],
                )
                for verdict in verdicts
            ],
        )

    def settle(self) -> None:
        """Judge each run that has ended as a whole, and learn from its healthy sites."""
        with self._db.transaction():
            for (id_,) in self._db.rows("SELECT id FROM runs WHERE NOT settled ORDER BY number"):
                if (run := self.run(id_)).has_ended:
                    self._settle(id_, run)

    def accept(self, run: Run, verdict: Verdict) -> None:
        """Take a site's state in that run as the normal one, and forget what came before."""
        enough = [verdict.tally] * (1 + int(ENOUGH_PAGES // (verdict.tally.pages or 1)))
        with self._db.transaction():
            self._set_reference(verdict.subject, Reference(verdict.version, Tally.sum(enough)))
            self._db.rows(
                "UPDATE run_verdicts SET findings = '[]'"
                " WHERE subject = ? AND run = (SELECT id FROM runs WHERE number = ?)",
                *(verdict.subject.key, run.number),
            )

    def _receive(self, run: str, spider: str, message: Message) -> None:
        if worker := message.get("worker"):
            self._db.rows(
                "INSERT INTO runs (id, spider, started_at) SELECT ?1, ?2, ?3"
                " WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = ?1)",
                *(run, spider, worker["seen_at"]),
            )
            self._db.rows("UPDATE runs SET settled = 0 WHERE id = ?", run)
            sql = "REPLACE INTO run_workers VALUES (?, ?, ?)"
            self._db.rows(sql, run, worker["id"], json.dumps(worker))
        elif report := message.get("report"):
            sql = "REPLACE INTO run_reports SELECT id, ?, ?, ? FROM runs WHERE id = ?"
            self._db.rows(sql, report["subject"], report["id"], json.dumps(report), run)
        elif witness := message.get("witness"):
            html = zlib.compress(witness["html"].encode(errors="replace"))
            sql = "REPLACE INTO run_witnesses SELECT id, ?, ?, ? FROM runs WHERE id = ?"
            self._db.rows(sql, witness["subject"], witness["url"], html, run)

    def _settle(self, id_: str, run: Run) -> None:
        for (key,) in self._db.rows("SELECT DISTINCT subject FROM run_reports WHERE run = ?", id_):
            sql = "SELECT data FROM run_reports WHERE run = ? AND subject = ? ORDER BY rowid"
            reports = [json.loads(row[0]) for row in self._db.rows(sql, id_, key)]
            self._judge(id_, Subject.from_key(key), reports, learn=run.state == "finished")
        if run.state != "crashed":  # A crashed run may yet be resumed.
            self._db.rows("DELETE FROM run_reports WHERE run = ?", id_)
        self._db.rows("UPDATE runs SET settled = 1 WHERE id = ?", id_)
        self._db.rows(
            "DELETE FROM runs WHERE number IN"
            " (SELECT number FROM runs WHERE spider = ? ORDER BY number DESC LIMIT -1 OFFSET ?)",
            *(run.spider, KEPT_RUNS),
        )

    def _judge(self, run: str, subject: Subject, reports: list[Message], *, learn: bool) -> None:
        reference, version = self.reference(subject), reports[-1]["version"]
        tally = Tally.sum(report["tally"] for report in reports)
        usual = reference.usual(version, Tally.sum([reports[-1]["trained"]]))
        urls = {column: urls for report in reports for column, urls in report["urls"].items()}
        findings = [
            symptom.finding(subject.site, urls.get(symptom.column, ()))
            for symptom in diagnose(tally, usual, whole_run=True)
        ]
        self._db.rows(
            "REPLACE INTO run_verdicts VALUES (?, ?, ?, ?, ?)",
            *(run, subject.key, version, json.dumps(tally), json.dumps([*map(asdict, findings)])),
        )
        if learn and not any(finding.alarm for finding in findings):
            sample = {url: entry for report in reports for url, entry in report["sample"].items()}
            self._set_reference(subject, reference.after(version, tally, lowest(sample)))

    def _set_reference(self, subject: Subject, reference: Reference) -> None:
        self._db.rows("REPLACE INTO site_references VALUES (?, ?)", subject.key, reference.dumps())
        self._db.rows("DELETE FROM run_witnesses WHERE subject = ?", subject.key)
