"""The example site's stock flag, table and script-rendered pages."""

import scrapy_srv


def test_the_stock_flag_and_the_table_are_right_or_unsure_after_the_redesign(website):
    model = scrapy_srv.train(
        {"url": website.url + p.path, "html": website.html(p.path), "fields": p.fields | p.details}
        for p in website.products[:3]
    )
    for website.redesigned in (False, True):
        for product in website.products[5:13]:
            item = model.extract(website.html(product.path), website.url + product.path).item
            assert item["measures"] == product.measures
            assert item["in_stock"] in (product.in_stock, *[None] * website.redesigned)


def test_a_script_rendered_page_gives_every_field(website):
    def example(product):
        path, labels = product.path.replace("/shop/", "/app/"), {"in_stock": product.in_stock}
        return {
            "url": website.url + path,
            "html": website.html(path),
            "fields": product.fields | labels,
        }

    model = scrapy_srv.train(map(example, website.products[:2]))
    for page in map(example, website.products[2:12]):
        assert model.extract(page["html"], page["url"]).item == page["fields"]
