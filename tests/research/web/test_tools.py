import sys
import threading
from types import ModuleType

import pytest

from teamgraph import Agent, UsageError, testing
from teamgraph.documents import markers
from teamgraph.research.web import Web, web_tools
from tests.research.web.loopback import call, texts

LONG_PAGE = "".join(f"<h2>Part {n}</h2><p>Otters have habit{n}.</p>" for n in range(30))


def test_search_gives_the_best_passages_of_the_top_pages(internet):
    urls = [
        internet.serve("/habits", LONG_PAGE),
        internet.serve("/food", "<h1>Food</h1><p>Otters eat crayfish.</p>"),
        internet.serve("/beyond", "<p>Otters eat and eat.</p>"),
    ]
    web = internet.web(lambda query: [urls[0], f"{urls[0]}#again", *urls[1:]], pages=2, passages=3)
    message = call(web, "search_web", query="What do otters eat?")
    assert texts(message) == ["Otters eat crayfish.", "Otters have habit0.", "Otters have habit1."]
    assert len(internet.requests) == 2


def test_agent_is_told_of_a_refusal_and_then_cites_a_page(internet):
    url = internet.serve("/food", "<p>Otters eat crayfish.</p>")
    model = testing.ScriptedModel(
        [
            testing.call("read_page", url="http://10.0.0.1/"),
            testing.call("search_web", query="otters"),
            lambda request: f"Crayfish {markers(request.last.text)[0]}.",
        ]
    )
    agent = Agent("researcher", "Finds facts.", model=model, tools=internet.web(lambda query: [url]).as_tools())
    result = agent.run("What do otters eat?")
    assert "not a public address" in model.requests[1].last.text
    assert result.answer.startswith("Crayfish [1].")
    assert [(source.path, source.url, source.quote) for source in result.sources] == [
        (url, url, "Otters eat crayfish.")
    ]


def test_pages_are_fetched_side_by_side(internet):
    all_asked = threading.Barrier(3, timeout=10)

    def page():
        yield f"Otter {all_asked.wait()}".encode()

    urls = [internet.serve(f"/{n}", page) for n in range(3)]
    assert len(texts(call(internet.web(lambda query: urls), "search_web", query="otter"))) == 3


def test_search_names_the_pages_that_it_could_not_read(internet):
    urls = ["http://10.0.0.1/", internet.serve("/", "<p>Otters swim.</p>")]
    message = call(internet.web(lambda query: urls), "search_web", query="otters")
    assert texts(message) == ["Otters swim."]
    assert "http://10.0.0.1/ was not read: it is not a public address." in message.content


def test_search_without_results_says_so(internet):
    message = call(internet.web(), "search_web", query="otters")
    assert (texts(message), message.content) == ([], "Nothing found on the web. Try other words.")


def test_failed_search_is_a_tool_error(internet):
    def broken(query):
        raise ConnectionError("the service is down")

    for web, query, cause in [
        (internet.web(broken), "otters", "The search failed: ConnectionError: the service is down"),
        (internet.web(lambda query: internet.closing.wait(), seconds=0.1), "otters", "more than 0.1 seconds"),
        (internet.web(lambda query: ["http://otters.test/gone"]), "otters", "only pages that could not be read"),
        (internet.web(), " ", "The query is empty"),
    ]:
        message = call(web, "search_web", query=query)
        assert message.status == "error"
        assert cause in message.content


@pytest.mark.parametrize(
    ("query", "expected", "note"),
    [
        ("habit17", ["Otters have habit17."], ""),
        ("", ["Otters have habit0.", "Otters have habit1."], "first 2 passages of 30"),
        ("owls", ["Otters have habit0.", "Otters have habit1."], "Nothing on the page matches"),
    ],
)
def test_reading_gives_what_matches_or_else_the_start(internet, query, expected, note):
    message = call(internet.web(passages=2), "read_page", url=internet.serve("/", LONG_PAGE), query=query)
    assert texts(message) == expected
    assert note in message.content


async def test_tools_work_async_and_also_sync_inside_a_running_loop(internet):
    url = internet.serve("/", "<p>水獭吃鱼。</p>", "text/html; charset=utf-8")

    async def search(query):
        return [url]

    search_web, read_page = internet.web(search).as_tools()
    assert "水獭吃鱼。" in await search_web.ainvoke({"query": "水獺"})
    assert "水獭吃鱼。" in await read_page.ainvoke({"url": url})
    assert "水獭吃鱼。" in search_web.invoke("水獭")


@pytest.mark.parametrize("results", ["http://otters.test/", [{"url": "http://otters.test/"}]])
def test_search_function_must_give_addresses(internet, results):
    with pytest.raises(UsageError, match="list of addresses"):
        call(internet.web(lambda query: results), "search_web", query="otters")


@pytest.mark.parametrize("option", [{"pages": 0}, {"pages": 21}, {"seconds": float("inf")}, {"search": "otters"}])
def test_unusable_option_is_named(internet, option):
    with pytest.raises(UsageError, match=next(iter(option))):
        internet.web(**option)


def test_missing_extra_names_the_install_command_unless_a_search_is_passed(monkeypatch):
    monkeypatch.setitem(sys.modules, "ddgs", None)
    with pytest.raises(UsageError, match=r'pip install "\.\[web\]"'):
        Web()
    assert [tool.name for tool in web_tools(lambda query: [])] == ["search_web", "read_page"]


def test_default_search_reads_the_librarys_results(internet, monkeypatch):
    pytest.importorskip("ddgs")
    # With no client, the library cannot reach anything. It is given one engine, which needs none.
    client = ModuleType("primp")
    client.Response = None
    monkeypatch.setitem(sys.modules, "primp", client)
    from ddgs.engines import ENGINES
    from ddgs.results import TextResult

    url = internet.serve("/", "<p>Otters swim.</p>")

    class Engine:
        name = provider = "local"
        priority = 1

        def __init__(self, **options):
            pass

        def search(self, query, **options):
            if query == "down":
                raise ConnectionError("the service is down")
            return [TextResult(title="Otters", href=url, body="A snippet.")] if query == "otters" else []

    monkeypatch.setitem(ENGINES, "text", {"local": Engine})
    web = internet.web(None)
    assert texts(call(web, "search_web", query="otters")) == ["Otters swim."]
    assert texts(call(web, "search_web", query="owls")) == []
    assert "the service is down" in call(web, "search_web", query="down").content
