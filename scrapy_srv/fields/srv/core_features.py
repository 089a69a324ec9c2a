"""Table 1 of the paper: features that assume nothing about the kind of document."""

from scrapy_srv.fields.srv.registry import registering
from scrapy_srv.page.tokens import Token

of_text = registering("core", "text")
relation = registering("core", relational=True)


@of_text
def word(token: Token) -> str:
    return token.text.casefold()


@of_text
def capitalized(token: Token) -> bool:
    return token.text[0].isupper()


@of_text
def all_upper_case(token: Token) -> bool:
    return token.text.isalpha() and token.text.isupper()


@of_text
def all_lower_case(token: Token) -> bool:
    return token.text.isalpha() and token.text.islower()


@of_text
def numeric(token: Token) -> bool:
    return token.text.isdigit()


@of_text
def hybrid_alpha_num(token: Token) -> bool:
    return any(map(str.isdigit, token.text)) and any(map(str.isalpha, token.text))


@of_text
def punctuation(token: Token) -> bool:
    return not token.text[0].isalnum()


@of_text
def sentence_punctuation(token: Token) -> bool:
    return token.text in ".,:;!?。、，：；！？،؛؟।"


@of_text
def singleton(token: Token) -> bool:
    return len(token.text) == 1


@of_text
def doubleton(token: Token) -> bool:
    return len(token.text) == 2


@of_text
def tripleton(token: Token) -> bool:
    return len(token.text) == 3


@of_text
def quadrupleton(token: Token) -> bool:
    return len(token.text) == 4


@of_text
def long(token: Token) -> bool:
    return len(token.text) > 4


@relation
def prev_token(token: Token) -> Token | None:
    return token.previous


@relation
def next_token(token: Token) -> Token | None:
    return token.next
