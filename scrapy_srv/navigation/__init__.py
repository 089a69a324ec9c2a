"""Finding every item of a site, each once, in few requests."""
