"""The history of runs, in the store."""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from uuid import uuid4

from scrapy_srv.errors import PageError
from scrapy_srv.health.attempts import Attempts
from scrapy_srv.health.drift import ENOUGH_PAGES
from scrapy_srv.health.findings import Finding
from scrapy_srv.health.memory import SAMPLE, lowest
from scrapy_srv.health.messages import Batch, Message, SiteReport, dumps, loads
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.references import References
from scrapy_srv.health.runs import Run, Verdict, Worker
from scrapy_srv.health.tally import PAGE, Tally
from scrapy_srv.store import Store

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
    """,
    """
    ALTER TABLE site_references RENAME TO unversioned;
    CREATE TABLE site_references (
        subject TEXT,
        version TEXT,
        data TEXT NOT NULL,
        PRIMARY KEY (subject, version)
    );
    INSERT INTO site_references SELECT subject, json_extract(data, '$[0]'), data FROM unversioned;
    DROP TABLE unversioned;
    """,
]


class History:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._db = store.db
        self._db.migrate("health", _STEPS)
        self.attempts = Attempts(store.folder)
        self.references = References(store)
        self.references.follow_promotions()

    def join(self, spider: str, worker: Worker) -> str:
        """The id of the run that a starting crawl belongs to."""
        return uuid4().hex

    def close(self) -> None:
        self.store.close()

    def post(self, batch: Batch) -> None:
        with self._db.transaction():
            for message in batch.messages:
                self._receive(batch.run, batch.spider, message)
        for message in batch.messages:
            if page := message.page:  # Each is parsed, which other writers should not wait for.
                with suppress(PageError):
                    self.store.pages.queue(
                        page.url,
                        page.html,
                        reason=page.reason,
                        doubt=page.doubt,
                        cap=page.cap,
                        time=page.time,
                    )

    def reference(self, subject: Subject, version: str) -> Reference:
        return self.references.with_labels(subject, version)

    def witnesses(self, run: Run, subject: Subject) -> dict[str, str]:
        """The remembered pages that a run saw, and kept because something was amiss."""
        rows = self._db.rows(
            "SELECT url, html FROM run_witnesses JOIN runs ON run = runs.id"
            " WHERE subject = ? AND number = ?",
            *(subject.key, run.number),
        )
        return {url: zlib.decompress(html).decode() for url, html in rows}

    def spiders(self) -> list[str]:
        recorded = {row[0] for row in self._db.rows("SELECT DISTINCT spider FROM runs")}
        return sorted(recorded.union(self.attempts.spiders()))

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
            [loads(worker["data"], Worker) for worker in workers],
            [
                Verdict(
                    Subject.from_key(verdict["subject"]),
                    verdict["version"],
                    Tally.sum([json.loads(verdict["tally"])]),
                    loads(verdict["findings"], list[Finding]),
                )
                for verdict in verdicts
            ],
        )

    def settle(self) -> None:
        """Judge each run that has ended or paused, and learn from finished runs' healthy sites."""
        with self._db.transaction():
            for (id_,) in self._db.rows("SELECT id FROM runs WHERE NOT settled ORDER BY number"):
                if (run := self.run(id_)).state != "running":
                    self._settle(id_, run)

    def accept(self, run: Run, verdict: Verdict) -> None:
        """Take a site's state in that run as the normal one, and forget what came before."""
        with self._db.transaction():
            reference = Reference.accepting(verdict.version, verdict.tally)
            if verdict.subject.callback:  # Its tally is partly the word of what was learned.
                reference = Reference(verdict.version)
            self._learn(verdict.subject, reference)
            self.set_findings(run, verdict.subject, [])

    def set_findings(self, run: Run, subject: Subject, findings: list[Finding]) -> None:
        self._db.rows(
            "UPDATE run_verdicts SET findings = ?"
            " WHERE subject = ? AND run = (SELECT id FROM runs WHERE number = ?)",
            *(dumps(findings), subject.key, run.number),
        )

    def _receive(self, run: str, spider: str, message: Message) -> None:
        if worker := message.worker:
            self._db.rows(
                "INSERT INTO runs (id, spider, started_at) SELECT ?1, ?2, ?3"
                " WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = ?1)",
                *(run, spider, worker.seen_at),
            )
            self._db.rows("UPDATE runs SET settled = 0 WHERE id = ?", run)
            sql = "REPLACE INTO run_workers VALUES (?, ?, ?)"
            self._db.rows(sql, run, worker.id, dumps(worker))
        elif report := message.report:
            sql = "REPLACE INTO run_reports SELECT id, ?, ?, ? FROM runs WHERE id = ?"
            self._db.rows(sql, report.subject, report.id, dumps(report), run)
        elif witness := message.witness:
            html = zlib.compress(witness.html.encode(errors="replace"))
            sql = "REPLACE INTO run_witnesses SELECT id, ?, ?, ? FROM runs WHERE id = ?"
            self._db.rows(sql, witness.subject, witness.url, html, run)

    def _settle(self, id_: str, run: Run) -> None:
        # A limit may stop a broad crawl before it is done with a site, so there the total counts.
        is_whole = run.state == "finished" and (not run.reached_a_limit or self._has_shrunk(id_))
        for subject, reports in self._reports(id_):
            self._judge(id_, run, subject, reports, is_whole=is_whole)
        if run.state == "finished":  # Any other may yet be resumed.
            self._db.rows("DELETE FROM run_reports WHERE run = ?", id_)
        self._db.rows("UPDATE runs SET settled = 1 WHERE id = ?", id_)
        self._db.rows(
            "DELETE FROM runs WHERE number IN"
            " (SELECT number FROM runs WHERE spider = ? ORDER BY number DESC LIMIT -1 OFFSET ?)",
            *(run.spider, KEPT_RUNS),
        )

    def _reports(self, run: str) -> Iterator[tuple[Subject, list[SiteReport]]]:
        for (key,) in self._db.rows("SELECT DISTINCT subject FROM run_reports WHERE run = ?", run):
            sql = "SELECT data FROM run_reports WHERE run = ? AND subject = ? ORDER BY rowid"
            rows = self._db.rows(sql, run, key)
            yield Subject.from_key(key), [loads(data, SiteReport) for (data,) in rows]

    def _has_shrunk(self, run: str) -> bool:
        surplus = 0.0
        for subject, reports in self._reports(run):
            usual = self.references.get(subject, reports[-1].version).size
            surplus += Tally.sum(it.tally for it in reports)[PAGE]["answered"]
            surplus -= reports[-1].least_size * usual
        return surplus < 0

    def _judge(
        self, id_: str, run: Run, subject: Subject, reports: list[SiteReport], *, is_whole: bool
    ) -> None:
        last = reports[-1]
        reference, trained = self.references.get(subject, last.version), Tally.sum([last.trained])
        tally = Tally.sum(report.tally for report in reports)
        symptoms = reference.symptoms(tally, last.version, trained, whole=run.has_ended)
        if len(reports) > 1 and run.workers[0].resumable and not any(it.alarm for it in symptoms):
            # The nights before a pause must not outweigh what went wrong after it.
            symptoms = reference.symptoms(
                Tally.sum([last.tally]), last.version, trained, whole=False
            )
        urls = {column: urls for report in reports for column, urls in report.urls.items()}
        changes = {column: own for report in reports for column, own in report.changes.items()}
        findings = [
            it.finding(subject.site, urls.get(it.column, ()), changes.get(it.column, ()))
            for it in symptoms
        ]
        size, is_explained = tally[PAGE]["answered"], any(it.alarm for it in findings)
        is_short = reference.size >= ENOUGH_PAGES and size < last.least_size * reference.size
        if is_whole and is_short and not is_explained:
            detail = f"only {size:.0f} pages gave values, against {reference.size:.0f} before"
            findings.append(Finding(subject.site, None, "shrunk", detail))
        if not (tally.pages or findings):
            return
        self._db.rows(
            "REPLACE INTO run_verdicts VALUES (?, ?, ?, ?, ?)",
            *(id_, subject.key, last.version, json.dumps(tally), dumps(findings)),
        )
        if run.state == "finished" and not any(finding.alarm for finding in findings):
            sample = {url: it for report in reports for url, it in report.sample.items()}
            sample = lowest(sample, max(SAMPLE, *(len(report.sample) for report in reports)))
            self._learn(subject, reference.after(last.version, tally, sample, whole=not is_short))

    def _learn(self, subject: Subject, reference: Reference) -> None:
        self.references.put(subject, reference.version, reference)
        self._db.rows("DELETE FROM run_witnesses WHERE subject = ?", subject.key)
