"""A shop's pages that sell nothing: forms, notices and errors, in the frame of its products."""

from scrapy_srv.builtin.recipes.generated.shops import Shop
from scrapy_srv.schema.files import RawExample

FORMS = "Log in|Sign in|My account|Create an account|Contact us|Newsletter|Anmelden|Connexion"
NOTICES = (
    "Your basket is empty|Page not found|Access denied|Thank you|Delivery and returns|About us"
    "|No results|Seite nicht gefunden|Mon panier"
)
INPUTS = ("Email", "Password", "Name", "Message", "Postcode")


def example(seed: int) -> RawExample:
    shop = Shop(seed)
    title = shop.pick(FORMS if (has_form := shop.chance(0.5)) else NOTICES)
    inputs = (f"<label>{name} <input></label>" for name in shop.rng.sample(INPUTS, 2))
    form = f"<form>{''.join(inputs)}<button>{shop.pick(f'{title}|Send')}</button></form>"
    text = f"<p>{shop.sentence()}</p>" * shop.rng.randint(not has_form, 2)
    basket = f'<a class="cart" href="/cart">{shop.money(0)}</a>' * shop.chance(0.5)
    main = shop.framed(f"{basket}<h1>{title}</h1>{text}{form * has_form}")
    return shop.example(title, "", main, {"kind": "service"}, language=shop.language.code)
