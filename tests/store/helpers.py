from msgspec.structs import replace

from scrapy_srv.store import Origin


def product(number, extra=""):
    """The HTML of a small page. Pages with different numbers are no near-duplicates."""
    return (
        f"<html><head><title>Lamp {number}</title></head><body><div class='product'>"
        f"<h1>Lamp {number}</h1><dl><dt>Price</dt><dd class='price'>${number}.50</dd>"
        f"<dt>Code</dt><dd class='code'>LP-{number:04}</dd></dl>{extra}</div></body></html>"
    )


def example(number, **fields):
    return {
        "url": f"https://shop.example/lamps/{number}",
        "html": product(number),
        "fields": {"name": f"Lamp {number}", "price": number + 0.5} | fields,
    }


def label(store, *numbers, **fields):
    for number in numbers:
        store.labels.add_example(example(number, **fields), Origin.PERSON)


def edit(store, **changes):
    """Change fields by name, as in `price={"name": "cost"}`. None deletes one."""
    kept = [field for field in store.fields.listed() if changes.get(field.name, {}) is not None]
    fields = [replace(field, **changes.get(field.name, {})) for field in kept]
    return store.fields.edit(fields, as_text)


def as_text(page, cell, was, form):
    return str(cell[0]) if form == "text" else None, cell[1]
