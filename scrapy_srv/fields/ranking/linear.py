"""Linear scores over named features that many candidates share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scrapy_srv.utils.structs import Weight

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]

BAG = "\n"
"""The name that opens each bag."""
NO_BAG = -1


class Block(NamedTuple):
    """Bags of feature names, and the bags that each candidate draws on.

    One bag, such as a token's features, serves many candidates in several roles: it is the first
    token of one, and comes before another. `uses[candidate, column]` is a bag's number, and
    `roles[column]` is the role in which it counts. A feature has one weight for each role.
    `names` lists every bag after a `BAG`, and ends with an empty bag, which is `NO_BAG`.
    """

    names: list[str]
    uses: Ints
    roles: tuple[str, ...]

    @classmethod
    def of(cls, bags: Iterable[Iterable[str]], index: Any, roles: tuple[str, ...]) -> Self:
        names = [BAG]
        for bag in bags:
            names += bag
            names.append(BAG)
        return cls(names, np.asarray(index, dtype=np.intp).reshape(-1, len(roles)), roles)


Blocks: TypeAlias = Mapping[str, Block]


@dataclass(eq=False)
class WeightTable:
    """The weights of one block: a row for each feature name, and a column for each role."""

    names: list[str]
    roles: list[str]
    weights: Floats

    def __post_init__(self) -> None:
        names = self.names
        weights = self.weights = self.weights.reshape(
            len(names), len(self.roles), *self.weights.shape[2:]
        )
        # Row 0 stands for unknown names and row 1 for BAG.
        self._rows = {name: row for row, name in enumerate(names, 2)} | {BAG: 1}
        self._padded = np.vstack([np.zeros((2, *weights.shape[1:])), self.weights])

    @classmethod
    def stacked(cls, tables: Sequence["WeightTable"]) -> Self:
        """One table with a third axis, whose scores have a column for each of these."""
        names = sorted({name for table in tables for name in table.names})
        rows = {name: row for row, name in enumerate(names)}
        weights = np.zeros((len(names), len(tables[0].roles), len(tables)))
        for layer, table in enumerate(tables):
            weights[[rows[name] for name in table.names], :, layer] = table.weights
        return cls(names, tables[0].roles, weights)

    def scores(self, block: Block) -> Floats:
        rows = np.fromiter(map(self._rows.get, block.names, repeat(0)), np.intp, len(block.names))
        rows = rows[rows > 0]
        sums = np.add.reduceat(self._padded.take(rows, axis=0), np.flatnonzero(rows == 1))
        columns = [self.roles.index(role) for role in block.roles]
        scores: Floats = sums[block.uses, columns].sum(axis=1)
        return scores

    def terms(self, block: Block, candidate: int) -> Iterator[tuple[str, float]]:
        """The features behind one candidate's score."""
        opens = [0]
        for _ in range(block.uses[candidate].max() + 1):
            opens.append(block.names.index(BAG, opens[-1] + 1))
        for bag, role in zip(block.uses[candidate].tolist(), block.roles, strict=True):
            if bag != NO_BAG:
                column = self.roles.index(role)
                for name in block.names[opens[bag] + 1 : opens[bag + 1]]:
                    if (row := self._rows.get(name)) and (weight := self._padded.item(row, column)):
                        yield f"{role} {name}" if role else name, weight


@dataclass(eq=False)
class Scorer:
    """A score for each candidate, on a scale where giving no answer scores zero."""

    tables: dict[str, WeightTable]
    bias: Weight

    @classmethod
    def stacked(cls, scorers: Sequence["Scorer"]) -> Self:
        """Several scorers as one, which looks each feature up only once."""
        kinds = scorers[0].tables
        return cls(
            {kind: WeightTable.stacked([one.tables[kind] for one in scorers]) for kind in kinds}, 0
        )

    def scores(self, blocks: Blocks) -> Floats:
        """The sum over these blocks, without the bias."""
        first, *rest = self.parts(blocks).values()
        return sum(rest, first)

    def parts(self, blocks: Blocks) -> dict[str, Floats]:
        return {name: self.tables[name].scores(block) for name, block in blocks.items()}

    def terms(self, blocks: Blocks, candidate: int) -> dict[str, float]:
        terms: dict[str, float] = {}
        for kind, block in blocks.items():
            for name, weight in self.tables[kind].terms(block, candidate):
                terms[name] = terms.get(name, 0) + weight
        return terms

    def check(self, blocks: Blocks) -> None:
        roles = {kind: list(dict.fromkeys(block.roles)) for kind, block in blocks.items()}
        is_flat = all(table.weights.ndim == 2 for table in self.tables.values())
        if not is_flat or roles != {kind: table.roles for kind, table in self.tables.items()}:
            raise ValueError("the weights were fitted to other features")

    def strongest(self, limit: int) -> list[tuple[str, float]]:
        terms = [
            (f"{role} {name}".strip(), weight)
            for table in self.tables.values()
            for name, weights in zip(table.names, table.weights.tolist(), strict=True)
            for role, weight in zip(table.roles, weights, strict=True)
        ]
        return sorted(terms, key=lambda term: -abs(term[1]))[:limit]
