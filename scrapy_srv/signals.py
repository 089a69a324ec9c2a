"""The signals that this package sends. A handler may take any of the arguments by name."""

page_extracted = object()
"""A model has read a page. Arguments: `extraction`, an `Extraction`."""

drift_detected = object()
"""A site no longer gives what it gave. Arguments: `finding`, a `scrapy_srv.health.Finding`."""
