"""Whether a run's tally differs from what was usual by more than chance and ordinary variety.

A test needs both a large change and a small chance of it. Values vary from one part of a site to
another, so only the traits that nearly all values had, or nearly none, can raise an alarm.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import exp, lgamma

from scrapy_srv.health.findings import Change, Finding, is_alarm
from scrapy_srv.health.tally import CHOICE, PAGE, PART, SHAPE, Counts, Tally, share

CHANCE = 1e-4
MOST_EVIDENCE = 300
"""Pages are not independent draws, so more than this many are no more convincing."""
ENOUGH_PAGES = 10

_MISREADINGS = ("lost", "swapped", "displaced", "supplanted", "replaced", "changed", "wavered")


@dataclass(frozen=True)
class Symptom:
    """A change in one column, and the trait that affected pages have gained or lost."""

    column: str
    kind: str
    detail: str
    trait: str
    gained: bool

    @property
    def field(self) -> str | None:
        return self.column.partition(PART)[0] or None

    @property
    def alarm(self) -> bool:
        return is_alarm(self.kind)

    def finding(self, site: str, urls: Sequence[str], changes: Sequence[Change]) -> Finding:
        return Finding(site, self.field, self.kind, self.detail, tuple(urls), tuple(changes))

    def shows_in(self, traits: Mapping[str, set[str]]) -> bool:
        return self.column in traits and (self.trait in traits[self.column]) == self.gained


def diagnose(now: Tally, usual: Tally, *, whole_run: bool) -> list[Symptom]:
    """The gravest symptom of each field, and of the pages as a whole."""
    symptoms = list(_page_symptoms(now[PAGE], usual[PAGE], whole_run))
    for test in _TESTS:
        for column, counts in now.items():
            if column != PAGE and (found := test(counts, usual[column], whole_run)):
                part = column.partition(PART)[2]
                kind, detail, trait, gained = found
                detail = f"its part {part!r}: {detail}" if part else detail
                symptoms.append(Symptom(column, kind, detail, trait, gained))
    symptoms += _exchanged(now, usual)
    symptoms += _harmed(now, usual, is_redesign=any(it.kind == "cues" for it in symptoms))
    # One weak field wants more labels. Most of them at once point to another layout.
    if 2 * sum(it.kind == "weak" for it in symptoms) > max(len(now) - 1, 2):
        symptoms = [replace(it, kind="unsure") if it.kind == "weak" else it for it in symptoms]
    symptoms.sort(key=lambda symptom: (not symptom.alarm, symptom.field or ""))
    gravest: dict[str | None, Symptom] = {}
    for symptom in symptoms:
        gravest.setdefault(symptom.field, symptom)
    return list(gravest.values())


_Verdict = tuple[str, str, str, bool] | None


def _page_symptoms(now: Counts, usual: Counts, whole_run: bool) -> Iterator[Symptom]:
    # Listings that link to a few withdrawn pages are ordinary, and being blocked never is.
    for trait, of, kind, least, what in [
        ("blocked", "seen", "blocked", 0.1, "pages are block pages"),
        ("refused", "requested", "blocked", 0.1, "requests were refused"),
        ("failed", "requested", "failed", 0.2, "requests failed"),
        ("gone", "seen", "gone", 0.5, "pages are soft 404s"),
        ("itemless", "seen", "missing", 0.2, "pages gave no item"),
        ("truncated", "seen", "missing", 0.2, "pages lack values, and nest too deeply to be read"),
        ("not found", "requested", "gone", 0.4, "pages were not found"),
    ]:
        if _rose(now, _with_clean_past(usual, of), trait, of, by=least):
            yield Symptom(PAGE, kind, f"{_count(now, trait, of)} {what}", trait, True)
    tried = now["seen"] + now["passed"]
    expected = now["seen"] or tried >= 3
    if whole_run and expected and not now["answered"] and usual["answered"]:
        yield Symptom(PAGE, "missing", f"none of {tried:.0f} pages gave a value", "answered", False)


def _healed(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    if not now["healed"]:
        return None
    pages = _count(now, "healed", "seen")
    return (
        "healed",
        f"the spider gave no value, and the learned model did, on {pages} pages",
        "healed",
        True,
    )


def _disputed(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    past = _with_clean_past(usual, "compared")
    if now["disputed"] < 2 or not _rose(now, past, "disputed", "compared", by=0.1, chance=0.01):
        return None
    pages = _count(now, "disputed", "compared")
    return (
        "wrong",
        f"the spider's value differs from what was learned on {pages} pages",
        "disputed",
        True,
    )


def _differs(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    if not now["differs"]:
        return None
    pages = _count(now, "differs", "shadowed")
    return "differs", f"the shadow model and the spider differ on {pages} pages", "differs", True


def _misread(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    """Remembered pages settle it: their old value is still there, and we no longer give it."""
    usual = _with_clean_past(usual, "remembered")
    still_shown = "and still show the old one"
    for trait, kind, least, what in [
        ("swapped", "wrong", 0.05, "now give another field's value"),
        ("lost", "missing", 0.05, "give nothing, though their value is still on the page"),
        ("displaced", "wrong", 0.05, f"give another value, less surely, {still_shown}"),
        ("supplanted", "wrong", 0.05, f"give another amount, {still_shown} as a price"),
        ("duplicated", "wrong", 0.1, "now give the same value as others, where each had its own"),
        ("rivalled", "wrong", 0.15, "give the old amount, though they show a new price"),
        ("replaced", "wrong", 0.15, f"give another value, {still_shown}"),
        ("changed", "wrong", 0.5, f"give another of the usual values, {still_shown}"),
    ]:
        is_enough = now[trait] >= (1 if whole_run and now["seen"] < ENOUGH_PAGES else 2)
        if is_enough and _rose(now, usual, trait, "remembered", by=least, chance=0.01):
            return kind, f"{_count(now, trait, 'remembered')} remembered pages {what}", trait, True
    return None


def _flipped(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    """Choices do change, but not most of them at once, nor all to one value."""
    past = [trait for trait in usual if trait.startswith(CHOICE)]
    own = [it for it in now if it.startswith(CHOICE) and share(now, it, "found") >= 0.95]
    is_one = bool(own) and now["found"] >= ENOUGH_PAGES
    past_flips, least = _with_clean_past(usual, "remembered"), 0.15 if is_one else 0.5
    if _rose(now, past_flips, "flipped", "remembered", by=least):
        detail = f"{_count(now, 'flipped', 'remembered')} remembered pages now give another value"
        return "wrong", detail, "flipped", True
    is_lost = any(_fell(now, usual, it, "found", by=0.3) for it in past if it not in own)
    if whole_run and is_one and is_lost and not now["remembered"]:
        return "wrong", f"nearly every value is now {own[0].removeprefix(CHOICE)}", own[0], True
    return None


def _crossed(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    """Needs no page to be seen twice. A few labels cannot show that two fields share no value."""
    is_plain = now["crossed"] >= 3 + 4 * now["familiar"] * bool(usual["trained"])
    past = _with_clean_past(usual, "found")
    if is_plain and not _confirmed(now) and _rose(now, past, "crossed", "found", by=0.1):
        detail = f"{_count(now, 'crossed', 'found')} values are ones that another field has had"
        return "wrong", detail, "crossed", True
    return None


def _mispriced(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    """Needs no amount to have stayed as it was."""
    for trait, least, what in [
        ("marked", 0.15, "are shown as a former price, an instalment or a saving"),
        ("paired", 0.5, "now stand beside another price, and nothing tells which is meant"),
    ]:
        is_rare = usual["priced"] and share(usual, trait, "priced") <= 0.1
        if is_rare and not _confirmed(now) and _rose(now, usual, trait, "priced", by=least):
            return "wrong", f"{_count(now, trait, 'priced')} amounts {what}", trait, True
    if _rose(now, _with_clean_past(usual, "scaled"), "rescaled", "scaled", by=0.15):
        detail = f"{_count(now, 'rescaled', 'scaled')} amounts have changed severalfold"
        return "wrong", detail, "rescaled", True
    return None


def _missing(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    now = {**now, "seen": now["seen"] - now["never had it"], "found": now["found"]}
    before, after = share(usual, "found", "seen"), share(now, "found", "seen")
    if usual["seen"] < ENOUGH_PAGES:
        # A few training pages cannot show that a field is optional, so it must all but vanish.
        suspect = after <= 0.05 * before or share(now, "unsure", "seen") >= 0.5
        suspect = suspect and before >= 0.9
        chance = 10 * CHANCE
    else:
        # Pages that lack an optional field may come in a row, so only a whole run can tell.
        suspect = (
            before >= 0.9
            or share(now, "unsure", "seen") > after
            or (whole_run and after < before / 4)
        )
        chance = CHANCE
    if suspect and _fell(now, usual, "found", "seen", by=0.15, chance=chance):
        detail = f"found on {_count(now, 'found', 'seen')} pages, against {before:.0%} before"
        return "missing", detail, "found", False
    return None


def _unlike(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    if _confirmed(now):
        return None
    for trait in sorted(usual.keys() | now.keys()):
        kind, _, what = trait.partition(":")
        if kind != "value":
            continue
        before = share(usual, trait, "found")
        fall, rise = (0.95, 0.95) if usual["trained"] else (0.45, 0.6)
        fell = before >= 0.9 and _fell(now, usual, trait, "found", by=fall)
        rare = before <= 0.1 and (
            trait in usual if usual["trained"] else usual["found"] >= ENOUGH_PAGES
        )
        if fell or (rare and _rose(now, usual, trait, "found", by=rise)):
            detail = f"{_count(now, trait, 'found')} values {what}, against {before:.0%} before"
            return "wrong", detail, trait, not fell
    return None


def _exchanged(now: Tally, usual: Tally) -> Iterator[Symptom]:
    """Fields that have lost their taught shapes, where one has taken on those of another.

    A few pages may well show an unusual shape, so that one field's loss says nothing.
    """
    taught = {
        column: [it.removeprefix("taught ") for it in counts if it.startswith(f"taught {SHAPE}")]
        for column, counts in usual.items()
    }

    def like(column: str, other: str) -> float:
        return sum(share(now[column], shape, "found") for shape in taught[other])

    enough = [it for it in now if taught.get(it) and now[it]["found"] >= ENOUGH_PAGES]
    changed = [column for column in enough if like(column, column) <= 0.05]
    for pair in combinations(changed, 2):
        shares = like(*pair), like(*pair[::-1])
        if min(shares) > 0 and max(shares) >= 0.5:
            for column, other in pair, pair[::-1]:
                detail = f"its values no longer look as taught, and some look like {other!r}"
                yield Symptom(column, "wrong", detail, "found", True)


def _harmed(now: Tally, usual: Tally, *, is_redesign: bool) -> Iterator[Symptom]:
    """Where the markup is known to have changed, a few misread pages are no chance."""
    for column, counts in now.items():
        before, after = (share(it, "confidence", "found") for it in (usual[column], counts))
        is_shaken = not usual[column]["trained"] and before - after >= 0.05
        past = _with_clean_past(usual[column], "remembered")
        if is_redesign and _rose(counts, past, "grown", "remembered", by=0.8):
            lists = _count(counts, "grown", "remembered")
            detail = f"its markup has changed, and {lists} lists have grown"
            yield Symptom(column, "wrong", detail, "grown", True)
        faults = sum(counts[trait] for trait in _MISREADINGS)
        expected = sum(share(usual[column], trait, "remembered") for trait in _MISREADINGS)
        known = counts["remembered"] + counts["wavered"]
        if (is_redesign or is_shaken) and faults > (0.02 + 2 * expected) * known:
            trait = max(_MISREADINGS, key=counts.__getitem__)
            pages = f"{faults:.0f} of {known:.0f} remembered pages"
            detail = f"its markup has changed, and {pages} no longer give the value that they show"
            yield Symptom(column, "missing" if trait == "lost" else "wrong", detail, trait, True)


def _unsure(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    before, after = (share(counts, "confidence", "found") for counts in (usual, now))
    least = 0.3 if usual["trained"] else 0.15
    if now["found"] < ENOUGH_PAGES or before - after < least or _confirmed(now):
        return None
    if usual["trained"]:  # Any model is surest of the pages that it was taught.
        detail = f"confidence is {after:.2f}, against {before:.2f} on the taught pages"
        return "weak", detail, "found", True
    return "unsure", f"confidence fell from {before:.2f} to {after:.2f}", "found", True


def _guessed(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    """Values that no taught rule gives any more may be wrong, however sure and usual they look."""
    # Three training pages are few, but the rules gave every one of their values.
    past = _with_clean_past(usual, "found") if not usual["guessed"] else usual
    if not _confirmed(now) and _rose(now, past, "guessed", "found", by=0.5):
        detail = f"{_count(now, 'guessed', 'found')} values are found by likeness, not by a rule"
        return "unsure", detail, "guessed", True
    return None


def _cues_gone(now: Counts, usual: Counts, whole_run: bool) -> _Verdict:
    gone = [
        trait
        for trait in usual
        if trait.startswith("cue:")
        and share(usual, trait, "found") >= 0.9
        and _fell(now, usual, trait, "found", by=0.7)
    ]
    if not gone:
        return None
    names = "; ".join(trait.removeprefix("cue:") for trait in gone[:3])
    return "cues", f"{len(gone)} cue(s) no longer match: {names}", gone[0], False


_TESTS = (
    *(_healed, _disputed, _misread, _missing, _flipped, _crossed, _mispriced, _unlike),
    *(_unsure, _guessed, _cues_gone, _differs),
)


def _confirmed(now: Counts) -> bool:
    """Whether remembered pages show that the field is still read rightly."""
    return now["same"] >= min(5, now["found"] or 5) and (
        share(now, "same", "remembered") >= 0.95 and now["same"] >= 0.9 * now["recalled"]
    )


def _with_clean_past(usual: Counts, of: str) -> Counts:
    """For faults that are rare, no record of them counts as a record of none."""
    return {**usual, of: max(usual[of], 100)}


def _count(counts: Counts, trait: str, of: str) -> str:
    return f"{counts[trait]:.0f} of {counts[of]:.0f}"


def _rose(
    now: Counts, usual: Counts, trait: str, of: str, *, by: float, chance: float = CHANCE
) -> bool:
    before, after = share(usual, trait, of), share(now, trait, of)
    return after - before >= by and _chance(after, now[of], before, usual[of]) < chance


def _fell(
    now: Counts, usual: Counts, trait: str, of: str, *, by: float, chance: float = CHANCE
) -> bool:
    before, after = share(usual, trait, of), share(now, trait, of)
    return before - after >= by and _chance(1 - after, now[of], 1 - before, usual[of]) < chance


def _chance(rate: float, pages: float, usual_rate: float, usual_pages: float) -> float:
    """How often as high a rate would come from an unchanged site: a beta-binomial tail.

    SciPy has it, but importing `scipy.stats` would hold up the start of every crawl.
    """
    n, weight = round(min(pages, MOST_EVIDENCE)), min(usual_pages, MOST_EVIDENCE)
    a, b = usual_rate * weight + 0.5, (1 - usual_rate) * weight + 0.5
    return sum(
        exp(_log_beta(k + a, n - k + b) - _log_beta(a, b) - _log_beta(k + 1, n - k + 1)) / (n + 1)
        for k in range(round(rate * n), n + 1)
    )


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)
