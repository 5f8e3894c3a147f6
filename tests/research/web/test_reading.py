import gzip
import itertools
import tracemalloc

import pytest

from tests.research.web.loopback import call, failure, texts

PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R>> endobj
4 0 obj <</Length 43>>stream
BT /F 12 Tf 50 700 Td (Otters swim.) Tj ET
endstream endobj
trailer<</Root 1 0 R>>
%%EOF"""


@pytest.mark.parametrize(
    ("path", "kind", "body", "location", "anchor"),
    [
        ("/a", "text/html", "<nav>Menu</nav><h1 id=top>Otters</h1><p>Otters swim.", 'section "Otters"', "#top"),
        ("/a", "application/pdf", PDF, "page 1", "#page=1"),
        ("/a", "application/octet-stream", PDF, "page 1", "#page=1"),
        ("/a?b=c", "Text/Plain; charset=nonsense", "\nOtters swim.", "line 2", ""),
        ("/a.md", "text/plain", "# Otters\nOtters swim.", "line 2", ""),
    ],
    ids=["html", "pdf", "undeclared pdf", "text", "markdown"],
)
def test_page_is_cited_by_the_address_where_redirects_end(internet, path, kind, body, location, anchor):
    url = internet.serve(path, body, kind)
    moved = internet.serve("/moved", status=308, Location=f"{path}#elsewhere")
    (passage,) = call(internet.web(), "read_page", url=moved).artifact["passages"]
    assert (passage["text"], passage["location"]) == ("Otters swim.", location)
    assert (passage["path"], passage["url"]) == (url, url + anchor)


@pytest.mark.parametrize(
    ("declared", "actual"), [("gbk", "gbk"), ("big5", "big5"), ("ISO-8859-1", "utf-8"), ("utf-8", "utf-8-sig")]
)
def test_short_chinese_page_is_decoded(internet, declared, actual):
    url = internet.serve("/", "水中".encode(actual), f"text/plain; charset={declared}")
    assert texts(call(internet.web(), "read_page", url=url)) == ["水中"]


def test_compressed_page_is_read(internet):
    url = internet.serve("/", gzip.compress(b"<p>Otters swim.</p>"), Content_Encoding="gzip")
    assert texts(call(internet.web(), "read_page", url=url)) == ["Otters swim."]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ({"status": 404}, "status 404"),
        ({"status": 302, "Location": "/"}, "redirects more than 5 times"),
        ({"body": b""}, "it is empty"),
        ({"body": b"x", "kind": "image/png"}, "it is image/png"),
        ({"body": b"%PDF-1.4 and no more"}, "it is damaged"),
        ({"body": "<script>draw()</script>"}, "it has no text"),
        ({"body": "<p><a href=/a>Only a link</a>"}, "it has no body text"),
        ({"body": "<p>Cut", "Content_Length": "99"}, "the download failed"),
        ({"body": "not gzip", "Content_Encoding": "gzip"}, "the download failed"),
        ({"body": gzip.compress(gzip.compress(b"Twice")), "Content_Encoding": "gzip, gzip"}, "not supported"),
    ],
)
def test_unreadable_page_is_an_error_that_names_it_and_the_cause(internet, response, cause):
    message = failure(internet.web(), internet.serve("/", **response))
    assert message.startswith("http://otters.test/ was not read: ")
    assert cause in message


def test_endless_page_stops_at_the_size_limit(internet):
    url = internet.serve("/", lambda: itertools.repeat(b"otter " * 1000))
    assert "larger than 50,000 bytes" in failure(internet.web(max_bytes=50_000), url)


def test_page_that_unpacks_past_the_limit_is_refused_before_it_fills_memory(internet):
    url = internet.serve("/", gzip.compress(bytes(50_000_000)), Content_Encoding="gzip")
    web = internet.web(max_bytes=100_000)
    web.as_tools()  # Imports would count as memory.
    tracemalloc.start()
    try:
        assert "larger than 100,000 bytes" in failure(web, url)
        assert tracemalloc.get_traced_memory()[1] < 25_000_000
    finally:
        tracemalloc.stop()


def test_time_limit_covers_a_page_that_trickles(internet):
    def trickle():
        while not internet.closing.wait(0.02):
            yield b"otter "

    assert "more than 0.3 seconds" in failure(internet.web(seconds=0.3), internet.serve("/", trickle))


def test_time_limit_covers_a_look_up_that_hangs(internet):
    web = internet.web(seconds=0.1, resolve=lambda host: internet.closing.wait())
    assert "more than 0.1 seconds" in failure(web, "http://otters.test/")


def test_time_limit_covers_a_page_that_is_slow_to_parse(internet):
    url = internet.serve("/", "<div>" * 1_000_000 + "Deep")
    assert "more than 1 seconds" in failure(internet.web(seconds=1), url)
