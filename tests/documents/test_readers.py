import ctypes
import re
import zipfile
from io import BytesIO

import docx
import pypdfium2
import pytest
from pypdfium2 import raw

from teamgraph.documents import Documents


@pytest.fixture
def read(folder):
    """The passages of one file that match a query, best first."""
    return lambda name, content, query: Documents(folder({name: content}) / name).search(query, k=1000)


def sentences(passage):
    return [passage.text[start:end] for start, end in passage.sentences()]


def pdf(*pages):
    document = pypdfium2.PdfDocument.new()
    for lines in pages:
        page = document.new_page(600, 800)
        for number, line in enumerate(lines):
            text = raw.FPDFPageObj_NewTextObj(document, b"Helvetica", 12)
            encoded = ctypes.create_string_buffer(f"{line}\0".encode("utf-16-le"))
            raw.FPDFText_SetText(text, ctypes.cast(encoded, raw.FPDF_WIDESTRING))
            raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 50, 750 - 16 * number)
            raw.FPDFPage_InsertObject(page, text)
        page.gen_content()
    return saved(document)


def saved(document):
    document.save(file := BytesIO())
    return file.getvalue()


def test_markdown_passages_follow_headings(read):
    text = "---\ndraft: yes\n---\n"
    text += "# *Zoo*\n\n## Otters\n\nThey swim.\n\n```sh\n# feed\n\nfish\n```\n\nOwls\n--\nFly."
    (otters,), (owls,) = read("a.md", text, "swim"), read("a.md", text, "fly")
    assert (otters.heading, otters.location) == (("Zoo", "Otters"), "lines 8-14")
    assert sentences(otters) == ["They swim.", "```sh\n# feed\n\nfish\n```"]
    assert (owls.heading, owls.location) == (("Zoo", "Owls"), "line 18")
    assert read("a.md", text, "draft") == []


def test_rst_passages_follow_titles_and_keep_code_whole(read):
    text = "=====\n Zoo\n=====\n\n:mod:`otter` care\n-----------------\n\n"
    text += "Feed them::\n\n  a. B\n\n  fish\n\nDone."
    (passage,) = read("a.rst", text, "feed")
    assert (passage.heading, passage.location) == (("Zoo", "otter care"), "lines 8-14")
    assert sentences(passage) == ["Feed them::", "a. B\n\n  fish", "Done."]


def test_rst_does_not_pull_in_other_files(folder, read):
    other = folder({"other.txt": "Stoat\n=====\n\nstoat"}) / "other.txt"
    assert read("a.rst", f".. include:: {other}\n..\n\nText.", "stoat") == []


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.rst", "a.csv"])
def test_long_text_is_divided_and_each_passage_stands_at_its_lines(read, name):
    text = "\n \n\n".join(
        [
            "\n".join(f"Otter w{n} swims. It dives." for n in range(300)),
            " ".join(f"otter w{n}" for n in range(300, 900)),
            "```\n" + "\n\n".join(f"  otter(w{n})" for n in range(900, 1300)) + "\n```",
            "水獭会游泳" * 600,
        ]
    )
    found = read(name, text, "otter 水獭")
    for passage in found:
        first, *last = map(int, re.findall(r"\d+", passage.location))
        assert passage.text in "\n".join(text.split("\n")[first - 1 : max([first, *last])])
        assert len(passage.text.encode()) <= 2400
    everything = " ".join(passage.text for passage in found)
    assert sorted(map(int, re.findall(r"w(\d+)", everything))) == list(range(1300))
    assert everything.count("獭") == 600


def test_html_is_read_as_a_visitor_sees_it(read):
    page = """<nav>stoat</nav><script>stoat()</script><ul><li><a href="s.html">stoat</a></li></ul>
        <h1>Zoo</h1><section id="otters"><h2>Otters<a class="headerlink" href="#otters">¶</a></h2>
        They <b>swim</b>   &amp; <a href="d.html">dive</a>.<!-- stoat --><p hidden>stoat</p>
        <pre>feed(a. B)\n\n  rest()</pre><ul><li>Fish. Fresh.</li></ul>
        <table><tr><td>Ada</td> <td><p>3 kg</p></td></tr></table></section><footer>stoat</footer>"""
    (passage,) = read("a.html", page, "swim")
    assert sentences(passage) == ["They swim & dive.", "feed(a. B)\n\n  rest()", "Fish. Fresh.", "Ada | 3 kg"]
    assert (passage.heading, passage.location) == (("Zoo", "Otters"), 'section "Otters"')
    assert passage.url.endswith("/a.html#otters")
    assert read("a.html", page, "stoat") == []


GENERATED_MANUAL = """<title>4.2. Pumps</title><body id="page">
<div class="navheader"><table><tr><td><a href="a.html">Prev</a></td><th>Chapter 4. Machines</th></tr></table></div>
<div class="sect1" id="PUMPS"><div class="titlepage"><div><h2>4.2. Pumps</h2></div></div>
<div class="toc"><p>Table of Contents</p></div><p>Pumps move water.</p>
<div class="note"><h3 class="title">Note</h3><p>Prime it first.</p></div><p>Pumps need oil.</p>
<div class="sidebar"><div class="titlepage">History</div><p>The first was wooden.</p></div>
<h3><a id="seals"></a>Seals</h3><p>Seals wear out.</p><h3>Valves</h3><p>Valves stick.</p></div>
<div class="indexdiv"><dl><dt>pump, <a href="#PUMPS">Pumps</a>, and many other words</dt></dl></div>
"""


def test_a_generated_manual_loses_its_navigation_and_keeps_its_boxes_and_anchors(folder):
    first, seals, valves = Documents(folder({"pumps.html": GENERATED_MANUAL})).passages()
    assert first.heading == ("4.2. Pumps",)
    assert first.text.split("\n\n") == [
        "Pumps move water.", "Note", "Prime it first.", "Pumps need oil.", "History", "The first was wooden.",
    ]  # fmt: skip
    assert [each.url.partition("#")[2] for each in (first, seals, valves)] == ["PUMPS", "seals", "PUMPS"]
    assert valves.text == "Valves stick."


def test_html_keeps_an_address_that_is_spelt_out(read):
    page = '<p>Book otters at:</p><p><a href="https://zoo.example">https://zoo.example</a></p><p><a href="/">Home</a>'
    assert read("a.html", page, "otters")[0].text == "Book otters at:\n\nhttps://zoo.example"


def test_html_reference_entries_are_sections(read):
    page = """<h1 id="top">API</h1><dl><dt id="f">feed()</dt> <dt>dine()</dt><dd><p>Gives fish.</p></dd></dl>
        <p>Closing words.</p>"""
    (entry,), (after,) = read("a.html", page, "dine"), read("a.html", page, "closing")
    assert (entry.heading, entry.text, entry.url[-2:]) == (("API", "feed(); dine()"), "Gives fish.", "#f")
    assert (after.heading, after.url[-4:]) == (("API",), "#top")


def test_pdf_passages_name_and_open_their_page(read):
    (passage,) = read("a.PDF", pdf(["Owls fly."], ["Otters swim in", "cold rivers."]), "rivers")
    assert (passage.location, passage.text) == ("page 2", "Otters swim in\ncold rivers.")
    assert passage.url.endswith("/a.PDF#page=2")


def test_pdf_bookmarks_become_headings(read):
    lines = "BT /F 12 Tf 50 700 Td (Owls fly.) Tj 0 -20 Td (2 Otters) Tj 0 -20 Td (They swim.) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines<</First 5 0 R>>>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R>>",
        f"<</Length {len(lines)}>>stream\n{lines}\nendstream",
        "<</Title(Otters)/Dest[3 0 R/Fit]>>",
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    found = read("a.pdf", f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF", "fly swim")
    assert {passage.text: passage.heading for passage in found} == {
        "Owls fly.": (),
        "They swim.": ("Otters",),
    }


def test_docx_keeps_headings_lists_and_tables(read):
    document = docx.Document()
    document.add_heading("Otters", 1)
    document.add_paragraph("They swim.")
    document.add_paragraph("Fish. Fresh.", style="List Bullet")
    wide, merged, last = document.add_table(1, 3).rows[0].cells
    wide.merge(merged).text, last.text = "Weight", "3 kg"
    (passage,) = read("a.docx", saved(document), "swim")
    assert passage.location == 'section "Otters"'
    assert sentences(passage) == ["They swim.", "Fish. Fresh.", "Weight | 3 kg"]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("above", ["", "\n\n", "Rates, as of May\n\n", "sep={0}\n", "Rates{0}{0}{0}\n{0}{0}{0}\n"])
def test_every_csv_row_is_found_under_its_column_names(read, separator, above):
    rows = [f'town{n}{{0}}"1,5"{{0}}"Quiet. Small,\nold"{{0}}yes' for n in range(100)]
    text = (above + "\n\n".join(["City{0}Rate{0}Note{0}Open", *rows])).format(separator)
    (passage,) = read("a.csv", text, "town90")
    assert passage.heading[-1] == "City, Rate, Note, Open"
    assert rows[90].format(separator) in sentences(passage)


@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        ("The café’s budget is €40.", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
        ("每位员工每年有八千元培训预算。", ["utf-8", "utf-16", "gbk"]),
        ("每位員工每年有八千元培訓預算。", ["utf-8", "utf-16", "big5"]),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_make_no_difference(read, text, encodings, newline):
    for encoding in encodings:
        (passage,) = read("a.md", f"# Plan{newline * 2}{text}{newline}".encode(encoding), "budget 预算")
        assert (passage.heading, passage.location, passage.text) == (("Plan",), "line 3", text), encoding


def test_colour_codes_in_a_saved_log_do_not_hide_words(read):
    log = "The build of the main branch has \x1b[31mfailed\x1b[0m again this morning.\n" + "No change.\n" * 20
    assert "has failed again" in read("log.txt", log, "failed")[0].text


def test_unreadable_files_are_named_and_the_rest_go_on(folder):
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 41_000_000)
    bad = {
        "cut.pdf": (pdf(["Otters."])[:200], "damaged"),
        "scan.pdf": (pdf([]), "no text layer"),
        "fake.docx": (b"plain text", "not really a .docx"),
        "swollen.docx": (packed.getvalue(), "unpacks to over 40 MB"),
        "old.doc": (b"x", "save it as"),
        "empty.md": (b"", "empty"),
        "blank.txt": (b" \n\n", "no body text"),
        "binary.txt": (bytes(range(256)) * 4, "binary"),
        "deep.html": (b"<div>" * 2000 + b"otter", "nested too deeply"),
        "app.html": (b"<body><script>render()</script>", "no text"),
    }
    root = folder({"good.md": "otter"} | {name: content for name, (content, _) in bad.items()})
    for documents in Documents(root), Documents(root):
        assert documents.skipped.keys() == bad.keys()
        assert [name for name, (_, cause) in bad.items() if cause not in documents.skipped[name]] == []
        assert [passage.path for passage in documents.search("otter")] == ["good.md"]
