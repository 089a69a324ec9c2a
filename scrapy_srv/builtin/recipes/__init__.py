"""Rebuilds every shipped model and weight file, as `manifest.toml` says: see `make models`."""
