"""Noticing that a site has changed, keeping a history of runs, and repairing the model.

`watch` turns each page into `traits` and counts them in a `tally`. `drift` compares that with
earlier healthy runs, which `history` keeps in the store and `relay` carries between machines.
`recall` tells how the values in `memory` have fared, and `repair` teaches a new model from them.
"""

from scrapy_srv.health.findings import Finding

__all__ = ["Finding"]
