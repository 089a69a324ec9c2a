"""Examples, fields and records, and the files that hold them."""
