import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np

from graphtag.evaluation.evaluate import leave_one_out
from graphtag.evaluation.html import render
from graphtag.evaluation.summary import TITLES, headlines, summary
from tests.evaluation.libraries import run, three_genres


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append(data)


def test_the_summary_leads_with_how_often_it_is_right():
    report = run(*three_genres(), ["jazz", "blues", "metal"])
    known, new = headlines(report, "genres")
    assert "cannot be measured" in known
    assert new.startswith("New artists: 92% filled, and 100% of those right (your genre or a broader one).")
    assert "the best guess is exactly your genre for 92%" in new
    lines = summary(report, "genres")
    assert "92% of the time" in lines[0] and lines[0].endswith("commonest genre gets 33%.")
    assert "Most often confused: jazz mistaken for blues (10 songs)." in lines
    assert any(line.startswith("For new artists, it recognises 3 genres") for line in lines)


def test_the_summary_does_not_flatter():
    scores, Y = three_genres()
    noise = run(np.random.default_rng(0).random(Y.shape) / 2, Y)
    assert summary(noise, "tags")[0].endswith("may be luck.")
    assert not any("can learn" in line for line in summary(noise, "tags"))
    assert summary(run(0.5 - Y / 2, Y), "tags")[0].endswith("which is better.")
    text = " ".join(summary(run(scores, Y, folds=leave_one_out(Y), groups=np.arange(120) // 10), "genres"))
    assert "were not hidden" in text and "only 12 artists" in text and "along with" not in text


def test_the_page_shows_every_label_as_text_and_loads_nothing():
    rng = np.random.default_rng(0)
    names = ["R&B", "<b>Bold</b>", 'The "12" mix', *(f"mood {j}" for j in range(37))]
    Y = (rng.random((100, 40)) < 0.2).astype(np.int8)
    Y[:, -1] = 1  # it has no AUC
    tags, genres = run(rng.random(Y.shape), Y, names), run(*three_genres(), names[:3])
    source = render({"tags": tags, "genres": replace(genres, score_bins=[])})
    page = Page(source)
    assert set(names) | {TITLES[key] for key in tags.measures} <= set(page.texts)
    assert set(summary(tags, "tags") + summary(genres, "genres")) <= set(page.texts)
    assert not {"b", "script", "link", "img"} & set(page.tags)
    assert [value for name, value in page.attributes if name in ("href", "src")] == ["#tags", "#genres"]
    assert not re.search(r"url\(|@import|\bnan\b|None", source)
    assert page.tags.count("svg") == len(tags.measures) + len(genres.measures) + 39 + 3 + 1
