"""Learning which parts of a site's URLs do not change the item, to know an alias unfetched."""

from typing import NamedTuple
from urllib.parse import urlsplit


class _Spelling(NamedTuple):
    """What may differ between two URLs of one item."""

    parameters: frozenset[str] = frozenset()
    folders: bool = False

    def essence(self, key: str) -> str:
        parts = urlsplit(key)
        steps = parts.path.strip("/").split("/")
        if self.folders:  # A number alone may as well be a category's.
            steps = steps[-2:] if steps[-1].isdecimal() else steps[-1:]
        kept = (it for it in parts.query.split("&") if it.partition("=")[0] not in self.parameters)
        return f"{'/'.join(steps)}?{'&'.join(filter(None, kept))}"


class Aliases:
    """Pages are named by their keys. A rule holds only while it keeps all known items apart."""

    def __init__(self) -> None:
        self._spelling = _Spelling()
        self._refuted: set[_Spelling] = set()
        self._items: list[str] = []
        self._by_essence: dict[str, str] = {}
        self._expected: dict[str, str] = {}

    def original_of(self, key: str) -> str | None:
        essence = self._spelling.essence(key)
        return self._by_essence.get(essence) or self._expected.get(essence)

    def expect(self, key: str) -> None:
        """A page is being fetched that is likely an item."""
        self._expected[self._spelling.essence(key)] = key

    def settle(self, key: str, *, is_new_item: bool) -> None:
        essence = self._spelling.essence(key)
        if self._expected.get(essence) == key:
            del self._expected[essence]
        if is_new_item:
            self._items.append(key)
            if self._by_essence.setdefault(essence, key) != key and any(self._spelling):
                self._refuted.add(self._spelling)
                self._use(_Spelling())

    def learn(self, key: str, other: str) -> bool:
        """Two URLs have shown one item. Say whether the like of it is foreseen from now on."""
        one, two = urlsplit(key), urlsplit(other)
        differing = set(one.query.split("&")) ^ set(two.query.split("&"))
        wider = _Spelling(
            self._spelling.parameters | {it.partition("=")[0] for it in differing if it},
            self._spelling.folders or one.path.strip("/") != two.path.strip("/"),
        )
        is_new = wider != self._spelling and wider not in self._refuted
        if is_new and wider.essence(key) == wider.essence(other):
            if len(set(map(wider.essence, self._items))) == len(self._items):
                self._use(wider)
            else:
                self._refuted.add(wider)
        return self._spelling.essence(key) == self._spelling.essence(other)

    def _use(self, spelling: _Spelling) -> None:
        self._spelling = spelling
        self._by_essence = {spelling.essence(key): key for key in self._items}
        self._expected = {spelling.essence(key): key for key in self._expected.values()}
