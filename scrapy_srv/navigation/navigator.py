"""The ready spider's way through its sites. All of it pickles, so that a `JOBDIR` can resume it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urljoin

from scrapy_srv.collecting.scope import Scope
from scrapy_srv.collecting.sitemaps import read_sitemap
from scrapy_srv.model.result import Result
from scrapy_srv.navigation.duplicates import canonical_of
from scrapy_srv.navigation.frontier import Outcome, SiteFrontier, Target
from scrapy_srv.navigation.links import Link, links_of, page_key, sitemap_link
from scrapy_srv.navigation.roles import Role, actions_in, address_of
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import site_of
from scrapy_srv.utils.urls import is_web_url

Records = dict[str, dict[str, Any]]
"""A list's records, by the URL of each one's own page."""


@dataclass
class Navigator:
    scope: Scope
    exhaustive: bool = False
    lists_first: bool = False
    max_depth: int = 0
    max_url_length: int = 0
    in_flight: int = 0
    _sites: dict[str, SiteFrontier] = field(default_factory=dict)
    _turns: dict[str, None] = field(default_factory=dict)
    """The sites that may have something to fetch, in the order of their turns."""
    _start_words: set[str] = field(default_factory=set)

    def start(self, scope: Scope) -> None:
        """Begin, or carry on with the arguments of a later run."""
        self.scope = replace(scope, sites=scope.sites | self.scope.sites)
        for url in self.scope.start_urls:
            self._start_words |= actions_in(address_of(url))
            self._site(url).add([Link(url, Role.START)])
        for url in self.scope.sitemap_urls:
            self._site(url).add([Link(url, Role.SITEMAP)])

    def take(self) -> Target | None:
        while self._turns:
            del self._turns[site := next(iter(self._turns))]
            if target := self._sites[site].take():
                self._turns[site] = None
                self.in_flight += 1
                target.is_allowed = self.scope.allows(target.url)
                return target
        return None

    def target(self, url: str) -> Target | None:
        """The target that a request was made for, if it is in flight here."""
        site = self._sites.get(site_of(url))
        return site.targets[key] if site and (key := page_key(url)) in site.in_flight else None

    def unfinished(self) -> list[Target]:
        return [site.targets[key] for site in self._frontiers() for key in site.in_flight]

    def left(self) -> list[Target]:
        return [target for site in self._frontiers() for target in site.left()]

    def finish(self, target: Target, outcome: Outcome, *other_keys: str) -> None:
        site = self._site(target.url)
        self.in_flight -= target.key in site.in_flight
        site.finish(target, outcome, *other_keys)

    def visit_sitemap(self, target: Target, url: str, body: bytes) -> None:
        sitemap = read_sitemap(body, url)
        maps = [*filter(is_web_url, sitemap.sitemaps)]
        links = [Link(it, Role.SITEMAP) for it in maps or self._usual_sitemap(target)]
        self.finish(target, Outcome.NOTHING)
        self._site(target.url).add(links, target)
        self._add(map(sitemap_link, filter(self.scope.may_fetch, sitemap.pages)), target)

    def give_up(self, target: Target, *, is_gone: bool) -> None:
        """Finish a target that gave no page. One that is finished already stays as it is."""
        if not self.target(target.url):
            return
        self.finish(target, Outcome.NOTHING if is_gone else Outcome.UNKNOWN)
        if maps := self._usual_sitemap(target):
            self._site(target.url).add([Link(url, Role.SITEMAP) for url in maps])

    def visit(self, target: Target, page: Page, item: Result | None) -> bool:
        """Finish a page, and say whether its item, if it has one, is new."""
        site = self._site(target.url)
        target.is_allowed = self.scope.allows(page.url)
        seen = site.seen[target.is_allowed]
        original = seen.original_of(target.key, page, item) if item else None
        is_new = bool(item and not original)
        canonical = canonical_of(page) if is_new and target.is_allowed else None
        keys = [page_key(page.url)]
        if canonical and self.scope.may_fetch(canonical) and site_of(canonical) in self._sites:
            keys.append(canonical)
        outcome = Outcome.ITEM if is_new else Outcome.NOTHING
        self.finish(target, site.same_item(target, original) if original else outcome, *keys)
        if target.role is Role.START:
            self._land(site, page.url)
        return is_new

    def follow(self, target: Target, page: Page, next_page: object, records: Records) -> None:
        """Note the links of a page that was visited."""
        if self.max_depth and target.depth >= self.max_depth:
            return
        links = links_of(page, self.scope.may_fetch)
        if isinstance(next_page, str) and self.scope.may_fetch(next_page):
            links.append(Link(next_page, Role.NEXT_PAGE))
        self._add(links, target)
        for url, record in records.items():
            site = self._sites.get(site_of(url))
            if site and (listed := site.targets.get(page_key(url))) and not listed.is_item:
                listed.record = listed.record or record

    def _add(self, links: Iterable[Link], source: Target) -> None:
        by_site = defaultdict(list)
        for link in links:
            if not self.max_url_length or len(link.url) <= self.max_url_length:
                by_site[self._site(link.url)].append(self._checked(link))
        for site, own in by_site.items():
            site.add(own, source if site is self._site(source.url) else None)

    def _checked(self, link: Link) -> Link:
        """An action's word is harmless where the user's own arguments have it."""
        is_asked_for = self.scope.allow and self.scope.allows(link.url)
        if not is_asked_for and actions_in(address_of(link.url)) - self._start_words:
            return Link(link.url, Role.ACTION)
        return link

    def _land(self, site: SiteFrontier, url: str) -> None:
        """A start URL may have redirected to another host."""
        self.scope = replace(self.scope, sites=self.scope.sites | Scope.of([url], (), (), ()).sites)
        self._sites.setdefault(site_of(url), site)
        robots = urljoin(url, "/robots.txt")
        if not (self.max_depth or self.scope.sitemap_urls) and self.scope.may_fetch(robots):
            self._site(url).add([Link(robots, Role.SITEMAP)])

    def _usual_sitemap(self, target: Target) -> list[str]:
        """Where to look when robots.txt names none."""
        is_robots = target.role is Role.SITEMAP and target.url.endswith("/robots.txt")
        urls = [urljoin(target.url, "/sitemap.xml")] if is_robots else []
        return [*filter(self.scope.may_fetch, urls)]

    def _site(self, url: str) -> SiteFrontier:
        if (name := site_of(url)) not in self._sites:
            self._sites[name] = SiteFrontier(
                exhaustive=self.exhaustive, lists_first=self.lists_first
            )
        self._turns[name] = None
        return self._sites[name]

    def _frontiers(self) -> set[SiteFrontier]:
        return set(self._sites.values())
