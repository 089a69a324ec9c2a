"""What the site sells and publishes. It is made up, and the same on every run."""

import random
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product

MATERIALS = ["Oak", "Brass", "Walnut", "Copper", "Brushed steel", "Bamboo"]
THINGS = ["desk lamp", "stool", "wall clock", "book stand", "tray", "coat hook", "shelf", "planter"]
MAKERS = ["Northmill Works", "Ferrule", "Low Tide Studio", "Tenon & Peg", "Kiln Yard"]
TAGS = ["office", "kitchen", "hallway", "handmade", "recycled", "small spaces", "gift"]
MEASURES = ["Width", "Height", "Depth", "Diameter", "Length"]
SALES_TALK = [
    "Each one is finished by hand, so no two are quite alike.",
    "It arrives assembled and needs no tools.",
    "The surface darkens a little with age and wipes clean with a damp cloth.",
    "Felt pads keep it from marking whatever it touches.",
    "Spare parts stay in stock for ten years.",
    "It ships in a plain cardboard box, without plastic.",
]
HANDLES = ["night_owl", "flatpacker", "tea4two", "sawdust88", "attic_dweller", "fern_fan"]
OPINIONS = [
    "Sturdier than it looks in the photos.",
    "Arrived a day late, but well packed.",
    "Smaller than I expected. Measure first.",
    "The second one I have bought, and as good as the first.",
    "A fair price for the finish.",
    "One screw was loose, which took a minute to fix.",
]
HEADLINES = [
    "How to oil a wooden table",
    "Why brass turns green, and when to let it",
    "Five ways to light a small room",
    "A week at the bamboo workshop",
    "What makes a joint last a century",
    "Hanging a shelf on a plaster wall",
]
DESKS = ["Workshop Desk", "Materials Desk", "Interiors Desk"]
PROSE = [
    "Most of the work is in the preparation, and most of the preparation is patience.",
    "Start on a part that nobody will see, and let it dry overnight before you judge the result.",
    "The tools matter less than the light, so move the piece to a window if you can.",
    "Older pieces were made to be repaired, which is why so many of them are still in use.",
    "A thin coat, repeated, always does better than one thick coat applied in a hurry.",
    "Keep a note of what you used, because you will want the same tin again in five years.",
    "Damp is the real enemy, and a finger's width of air behind the piece keeps it away.",
]


def slug(title: str) -> str:
    return "-".join(title.lower().replace(",", "").split())


@dataclass
class Product:
    path: str
    name: str
    price: float
    old_price: float | None
    sku: str
    maker: str
    added: date
    tags: list[str]
    description: str
    reviews: list[dict]
    photos: list[str]
    in_stock: bool
    measures: dict[str, str]

    @property
    def fields(self) -> dict:
        """The item that a crawl should find on this product's page."""
        return {
            "name": self.name,
            "price": self.price,
            "sku": self.sku,
            "maker": self.maker,
            "added": self.added.isoformat(),
            "tags": self.tags,
            "reviews": self.reviews,
        }

    @property
    def details(self) -> dict:
        """More fields, which the page shows in other words, or in a table."""
        return {"in_stock": self.in_stock, "measures": self.measures}


@dataclass
class Article:
    path: str
    title: str
    author: str
    published: date
    paragraphs: list[str]
    photos: list[str]

    @property
    def fields(self) -> dict:
        return {"title": self.title, "authors": [self.author], "date": self.published.isoformat()}


def make_product(number: int, name: str) -> Product:
    dice = random.Random(name)
    price = dice.randrange(12, 240) + dice.choice([0.0, 0.5, 0.25, 0.75])
    reviewers = dice.sample(HANDLES, [2, 3, 1, 0, 4][number % 5])
    return Product(
        path=f"/shop/{slug(name)}",
        name=name,
        price=price,
        old_price=price + 15 if number % 4 == 1 else None,
        sku=f"{dice.randrange(100, 99999):06}",
        maker=dice.choice(MAKERS),
        added=date(2024, 1, 13) + timedelta(days=dice.randrange(600)),
        tags=dice.sample(TAGS, [2, 3, 1, 4][number % 4]),
        description=" ".join(dice.sample(SALES_TALK, 3)),
        reviews=[
            {"by": handle, "stars": dice.randint(2, 5), "text": text}
            for handle, text in zip(reviewers, dice.sample(OPINIONS, 4), strict=False)
        ],
        photos=[f"/media/{slug(name)}-{n}-1200x900.jpg" for n in range(1, 2 + (number + 1) % 3)],
        in_stock=number % 5 != 2,
        measures={name: f"{dice.randrange(10, 90)} cm" for name in dice.sample(MEASURES, 3)},
    )


def make_article(number: int, title: str) -> Article:
    dice = random.Random(title)
    return Article(
        path=f"/journal/{slug(title)}",
        title=title,
        author=DESKS[number % len(DESKS)],
        published=date(2025, 2, 14) + timedelta(days=31 * number),
        paragraphs=[" ".join(dice.sample(PROSE, 4)) for _ in range(5)],
        photos=[f"/media/{slug(title)}-{n}-1200x900.jpg" for n in range(1, 2 + number % 2)],
    )


def make_products() -> list[Product]:
    names = [f"{material} {thing}" for material, thing in product(MATERIALS, THINGS)]
    random.Random(1).shuffle(names)
    return [make_product(number, name) for number, name in enumerate(names)]


def make_articles() -> list[Article]:
    return [make_article(number, title) for number, title in enumerate(HEADLINES)]
