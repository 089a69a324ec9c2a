"""Opening a model from any of its sources."""

from os import PathLike

from scrapy_srv.model.model import Model, load_builtin, load_file


def load(source: str | PathLike[str]) -> Model:
    """Open a model: a path, `builtin:NAME`, `pkg:PACKAGE/PATH` or `store:FOLDER`."""
    scheme, _, rest = source.partition(":") if isinstance(source, str) else ("", "", "")
    if scheme == "builtin":
        return load_builtin(rest)
    if scheme == "store":
        from scrapy_srv.store import current_model

        return current_model(rest)
    return load_file(source)
