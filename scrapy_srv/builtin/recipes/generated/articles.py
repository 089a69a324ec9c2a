"""Articles whose authors stand in only one place, in each way that the standards allow."""

from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple

from babel.dates import format_date
from babel.lists import format_list

from scrapy_srv.builtin.recipes.generated.site import Site, json_ld
from scrapy_srv.schema.files import RawExample


class Language(NamedTuple):
    """`letters` are what names are made of, where that is not the Latin alphabet."""

    code: str
    bylines: str
    letters: str = ""


ENGLISH = Language("en", "By {}|by {}|Written by {}|Posted by {}|{}|Author: {}|Words by {}")
LANGUAGES = [
    *[ENGLISH] * 3,
    Language("de", "Von {}|von {}|Text: {}|Autor: {}"),
    Language("fr", "Par {}|Écrit par {}|Publié par {}"),
    Language("es", "Por {}|Escrito por {}"),
    Language("pt", "Por {}|Texto de {}"),
    Language("it", "di {}|Di {}|Scritto da {}"),
    Language("nl", "Door {}|door {}"),
    Language("sv", "Av {}|Text: {}"),
    Language("pl", "Autor: {}|Tekst: {}"),
    Language("tr", "Yazar: {}|{}"),
    Language("id", "Oleh {}|Penulis: {}"),
    Language("ru", "Автор: {}|Текст: {}"),
    *[Language("ko", "{} 기자|{} 특파원|글 {}", "김이박최정강조윤장민수서연지훈현우영준")] * 2,
    Language("zh", "记者 {}|作者：{}|文/{}", "王李张刘陈杨黄赵伟芳娜敏静丽强磊"),
    Language("ja", "{} 記者|文：{}|文＝{}", "佐藤鈴木高橋田中伊渡辺山本太郎花子"),
]
DIGRESSIONS = [
    *[("comments", "Comments")] * 3,
    ("related", "Read more"),
    ("newsletter", "Sign up"),
    ("cookie-notice", "Your privacy"),
    ("author-bio", "About the author"),
    ("sidebar", "Most read"),
]


class Paper(Site):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.language = LANGUAGES[seed % len(LANGUAGES)]

    def person(self) -> str:
        letters = self.language.letters
        return "".join(self.rng.sample(letters, 3)) if letters else self.words(2).title()

    def byline(self, authors: list[str]) -> str:
        if not self.language.letters and self.chance(0.4):
            link = self.pick('<a rel="author" href="/author/{0}">{1}</a>|<a href="/{0}">{1}</a>')
            authors = [link.format(self.words(1), author) for author in authors]
        names = format_list(authors, locale=self.language.code)
        tag, kind = self.pick("p|div|span"), self.pick("byline|author|byline|meta|writer")
        return f'<{tag} class="{kind}">{self.pick(self.language.bylines).format(names)}</{tag}>'

    def graph(self, title: str, authors: list[str], facts: dict[str, str]) -> str:
        """JSON-LD, which may name its authors by reference, among other people."""
        people = [{"@type": "Person", "name": name} for name in authors]
        kind = self.rng.choice(
            ["Article", "NewsArticle", "BlogPosting", ["Article", "NewsArticle"]]
        )
        article: dict[str, Any] = {"@type": kind, "headline": title, **facts}
        if self.chance(0.4):
            return json_ld(article | {"author": people})
        people.append({"@type": "Person", "name": self.person()})
        nodes = [person | {"@id": f"#{self.words(1)}"} for person in people]
        article["author"] = [{"@id": node["@id"]} for node in nodes[:-1]]
        self.rng.shuffle(nodes)
        return json_ld({"@graph": [article, *nodes]})

    def digression(self) -> str:
        """Running text that is not the article's: comments, a notice, or summaries of others."""
        kind, heading = self.rng.choice(DIGRESSIONS)
        item = self.rng.choice([kind.removesuffix("s"), "item"])
        items = "".join(
            f'<div class="{item}"><p>{self.sentence(10, 30)}</p></div>'
            for _ in range(self.rng.randint(1, 3))
        )
        tag, name = self.pick("div|div|section|aside"), self.pick("class|class|id")
        heading = self.pick("<h2>{}</h2>|<h3>{}</h3>|").format(heading)
        return f'<{tag} {name}="{kind}">{heading}{items}</{tag}>'

    def teasers(self) -> str:
        cards = "".join(
            f'<li><a href="/{self.words(1)}">{self.sentence(3, 8)}</a></li>' for _ in range(4)
        )
        return f'<aside class="{self.called("related|more")}"><ul>{cards}</ul></aside>'


def example(seed: int) -> RawExample:
    paper = Paper(seed)
    rng, code = paper.rng, paper.language.code
    title = paper.sentence(4, 9)[:-1]
    count = 1 if paper.language.letters else rng.choice([1, 1, 2, 2, 3])
    authors = [paper.person() for _ in range(count)]
    zone = timezone(timedelta(hours=rng.randint(-8, 9)))
    moment = datetime(2015, 1, 1, tzinfo=zone) + timedelta(minutes=rng.randrange(5 * 10**6))
    paragraphs = [paper.sentence(10, 50) for _ in range(rng.randint(2, 8))]
    labels: dict[str, Any] = {"title": title, "authors": authors, "body": "\n\n".join(paragraphs)}

    head, top = paper.pick('|<meta property="og:type" content="article">'), ""
    facts: dict[str, str] = {}
    place = paper.pick("byline|byline|byline|byline|tags|tags|graph|graph|nowhere")
    place = "byline" if code != "en" and paper.chance(0.4) else place
    day = format_date(moment, paper.pick("long|medium"), code)
    if paper.chance(0.6):
        labels |= {"date": moment.date().isoformat(), "published": moment.isoformat()}
        if place == "graph":
            later = moment + timedelta(hours=rng.randint(1, 900))
            facts = {"datePublished": moment.isoformat(), "dateModified": later.isoformat()}
        else:
            top = f'<time datetime="{moment.isoformat()}">{day}</time>'
    if place == "byline":
        top = f"{paper.byline(authors)} {top}"
    elif place == "tags":
        name = paper.pick('name="author"|name="author"|property="article:author"|name="dc.creator"')
        head += "".join(f'<meta {name} content="{author}">' for author in authors)
    elif place == "graph":
        head += paper.graph(title, authors, facts)
    else:
        labels["authors"] = []
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    main = paper.pick('<article>{}</article>|<article>{}</article>|<div class="post">{}</div>')
    main = main.format(f"<h1>{title}</h1>{top}{text}") + paper.teasers() * paper.chance(0.7)
    main += "".join(paper.digression() for _ in range(rng.randint(0, 2)))
    return paper.example(title, head, main, labels | {"kind": "article"}, language=code)
