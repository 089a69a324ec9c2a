"""Rules for the layout of a taught site, learned from as little as one page."""
