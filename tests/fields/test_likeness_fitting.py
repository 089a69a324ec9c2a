import pytest

from scrapy_srv.errors import TrainingError
from scrapy_srv.fields.likeness.fitting import fit, units_of
from scrapy_srv.fields.likeness.search import shipped_weights
from tests.fields.sites import PLANTS, plant_examples, plant_page, redesigned_plant_page, repeat


def site(host, template, names):
    for plant in PLANTS[:5]:
        uses = [f"{plant['name']} {dish}" for dish in ("soup", "salad", "tea")]
        html = template(plant).replace("</h1>", f"</h1><ol>{repeat('<li>{}</li>', uses)}</ol>")
        fields = dict(zip(names, (plant["name"], plant["height"], uses), strict=True))
        yield {"url": f"https://{host}.example/", "html": html, "fields": fields}


def test_fitting_gives_a_weight_to_every_shipped_measure():
    kinds = [("name", "height", "uses"), ("title", "depth", "dishes")]
    examples = [
        example
        for names in kinds
        for number, template in enumerate((plant_page, redesigned_plant_page))
        for example in site(f"{names[0]}{number}", template, names)
    ]
    examples[1]["fields"] |= {"name": "Postage £1.50", "uses": ["Herbs", "Bulbs"]}
    fitted, shipped = fit(units_of(examples)), shipped_weights()
    assert [set(table) for table in fitted[:3]] == [set(table) for table in shipped[:3]]


def test_one_site_is_too_few():
    with pytest.raises(TrainingError, match="several kinds"):
        fit(units_of(plant_examples(5)))
