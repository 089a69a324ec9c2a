"""The navigator on a generated shop, without a network or a model.

python -m tests.navigation.simulation FIRST_SEED LAST_SEED
"""

import random
import sys
from statistics import fmean
from typing import NamedTuple

from scrapy_srv.collecting.scope import Scope
from scrapy_srv.model.result import Result
from scrapy_srv.navigation.navigator import Navigator
from scrapy_srv.navigation.roles import Role
from scrapy_srv.page import Page
from tests.navigation.shops import Shop
from tests.servers import Reply

SITE = "http://shop.example"


class Run(NamedTuple):
    names: list
    paths: list

    @property
    def cost(self):
        return len(self.paths) / max(len(self.names), 1)


def simulate(routes, start="/", allow=(), **options):
    """Responses come in any order, with up to 32 in flight."""
    scope, dice = Scope.of(SITE + start, (), allow, ()), random.Random(0)
    navigator, run, flying = Navigator(scope, **options), Run([], []), []
    navigator.start(scope)
    while True:
        while len(flying) < 32 and (target := navigator.take()):
            flying.append(target)
        if not flying:
            return run
        target = flying.pop(dice.randrange(len(flying)))
        run.paths.append(path := target.url.removeprefix(SITE))
        reply = routes.get(path, Reply(status=404))
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if reply.status != 200:
            navigator.give_up(target, is_gone=reply.status < 500)
        elif target.role is Role.SITEMAP:
            navigator.visit_sitemap(target, target.url, reply.body.encode())
        else:
            page = Page.of(reply.body, target.url)
            item = Result({"name": page.title}) if 'class="price"' in reply.body else None
            if navigator.visit(target, page, item) and target.is_allowed:
                run.names.append(page.title)
            navigator.follow(target, page, None, {})


def main(first, last):
    figures = []
    for seed in range(first, last + 1):
        run = simulate(shop := Shop(seed))
        found, repeats = len(set(run.names)) / shop.size, len(run.names) - len(set(run.names))
        figures.append((found, repeats, run.cost))
        if found < 0.98 or repeats or run.cost > 1.5:
            print(f"seed {seed}: {found:.0%} of {shop.size}, {run.cost:.2f} requests an item")
    for name, own in zip(("found", "repeats", "requests"), zip(*figures, strict=True), strict=True):
        print(f"{name}: least {min(own):.3f}, mean {fmean(own):.3f}, most {max(own):.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
