"""Choosing the pages that are worth labelling."""
