from scrapy_srv.images.recurrence import Recurrence
from tests.images.pages import PHOTO, SITE, builtin, figure, page_of, story


def sifted(recurrence, title, name="house", site=SITE):
    page = page_of(story(PHOTO, figure(name), title=title), f"{site}/story")
    pictures = recurrence.sift(page, builtin().judge(page))
    return [picture.url.rpartition("/")[2] for picture in pictures if picture.kept]


def test_picture_kept_on_an_unrelated_page_is_dropped_unless_it_leads():
    recurrence = Recurrence()
    assert sifted(recurrence, "Terns return") == ["terns.jpg", "house.jpg"]
    assert sifted(recurrence, "Budget vote delayed") == ["terns.jpg"]


def test_same_story_and_other_sites_keep_it():
    recurrence = Recurrence()
    sifted(recurrence, "Terns return")
    assert "house.jpg" in sifted(recurrence, "Terns return, page two")
    assert "house.jpg" in sifted(recurrence, "Budget vote", site="https://other.example")


def test_memory_is_bounded():
    recurrence = Recurrence(max_pictures=2)
    for name in ("house", "barn", "mill"):
        sifted(recurrence, "Terns return", name)
    assert len(recurrence) == 2
    assert "house.jpg" in sifted(recurrence, "Budget vote delayed")
