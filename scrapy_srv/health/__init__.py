"""Noticing that a site has changed, keeping a history of runs, and repairing the model.

`watch` turns each page into `traits` and counts them in a `tally`. `drift` compares that with
earlier healthy runs, which `history` keeps in the store and `relay` carries between machines.
`repair` teaches a new model from the values in `memory`.
"""

from scrapy_srv.health.findings import Finding

__all__ = ["Finding"]
