import tempfile

import pytest

from teamgraph import RunFailed
from teamgraph.models.reranker import ENGLISH
from teamgraph.research import research_team
from teamgraph.research.web import WebError

OTTERS = """
    <h1>Otters</h1><p>Otters live beside rivers and coasts.</p>
    <h2 id=diet>Diet</h2><p>A river otter eats about one kilogram of fish a day.</p>
    <h2>Young</h2><p>Cubs stay with their mother for a year.</p>
"""


@pytest.fixture(scope="module")
def reranker():
    """Loaded before the test is fenced in."""
    ENGLISH.score("Is it loaded?", "It is.")


@pytest.mark.real_model
def test_answer_is_quoted_from_the_page_and_nothing_is_left_on_disk(reranker, internet, monkeypatch, tmp_path):
    monkeypatch.setenv("TEAMGRAPH_CACHE", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    urls = [internet.serve("/owls", "<p>Owls hunt at night."), "http://otters.test/gone", internet.serve("/", OTTERS)]
    web = internet.web(lambda query: urls)

    best, *_ = web.select("How much fish does a river otter eat in a day?")
    assert best.text == "A river otter eats about one kilogram of fish a day."
    assert (best.passage.path, best.passage.url) == ("http://otters.test/", "http://otters.test/#diet")
    assert web.select("Who designed the bridges of Lisbon?") == []
    assert list(tmp_path.iterdir()) == []


def test_no_results_select_nothing(internet):
    assert internet.web().select("What do otters eat?") == []


def test_unreadable_results_are_an_error_and_not_a_lack_of_answers(internet):
    with pytest.raises(WebError, match="status 404"):
        internet.web(lambda query: ["http://otters.test/gone"]).select("What do otters eat?")


@pytest.mark.real_model
def test_the_research_team_cites_a_page_and_resumes_after_a_failed_search(reranker, internet):
    urls = ["http://otters.test/gone"]
    team = research_team(web=internet.web(lambda query: urls))
    with pytest.raises(RunFailed, match="status 404") as failed:
        team.run("How much fish does a river otter eat in a day?")
    urls.append(internet.serve("/", OTTERS))
    result = team.resume(failed.value.result.id)
    assert "one kilogram" in result.answer
    assert "http://otters.test/#diet" in result.answer
