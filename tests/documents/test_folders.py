import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from teamgraph.documents import Documents
from teamgraph.errors import UsageError


def paths(documents, query="otter"):
    return sorted(passage.path for passage in documents.search(query, k=1000))


def test_hidden_and_git_ignored_files_are_not_read(folder):
    names = "kept.md .hidden.md .notes/a.md build/a.md draft-1.md sub/draft-2.md sub/local.md local.md"
    rules = {".gitignore": "build/\ndraft-*\n", "sub/.gitignore": "/local.md\n!draft-2.md\n"}
    documents = Documents(folder(dict.fromkeys(names.split(), "otter") | rules))
    assert paths(documents) == ["kept.md", "local.md", "sub/draft-2.md"]
    assert documents.skipped == {}


def test_the_enclosing_repository_is_obeyed_unless_it_ignores_the_folder_itself(folder):
    rules = {".git/info/exclude": "mine.md", ".gitignore": "secret.md\ndata/"}
    root = folder(dict.fromkeys(["docs/a.md", "docs/secret.md", "docs/mine.md", "data/b.md"], "otter") | rules)
    assert paths(Documents(root / "docs")) == ["a.md"]
    assert paths(Documents(root / "data")) == ["b.md"]


def test_links_lead_to_nothing_that_would_not_be_read_anyway(folder):
    root = folder({"in/a.md": "otter", "in/.hidden.md": "otter", "out/b.md": "otter"})
    links = {"file.md": "../out/b.md", "dir": "../out", "loop": ".", "shown.md": ".hidden.md"}
    for name, target in links.items():
        (root / "in" / name).symlink_to(target)
    documents = Documents(root / "in")
    assert paths(documents) == ["a.md"]
    assert documents.skipped == dict.fromkeys(["dir", "file.md"], "it is a link that leaves the folder")


def test_a_sphinx_site_is_not_read_twice(folder):
    root = folder({"a.html": "<p>otter", "_sources/a.rst.txt": "otter", "searchindex.js": ""})
    assert paths(Documents(root)) == ["a.html"]


def test_one_file_is_read_without_its_neighbours(folder):
    root = folder({"my notes.MD": "otter", "b.md": "otter"})
    (passage,) = Documents(root / "my notes.MD").search("otter")
    assert (passage.path, passage.url) == ("my notes.MD", (root / "my notes.MD").as_uri())


@pytest.mark.parametrize(
    ("files", "path", "cause"),
    [
        ({}, "missing", "no file or folder at"),
        ({}, ".", "The folder is empty"),
        ({"a.png": "x", ".b.md": "x"}, ".", "1 of another kind"),
        ({"a.md": "x", ".gitignore": "*.md"}, ".", "1 git-ignored"),
        ({"a.pdf": "x"}, ".", "a.pdf: it is damaged"),
        ({"a.html": "<a href='b.html'>Next</a>"}, ".", "only links"),
        ({"a.png": "x"}, "a.png", "not a kind of file"),
    ],
)
def test_having_nothing_to_search_names_the_cause(folder, files, path, cause):
    with pytest.raises(UsageError, match=cause):
        Documents(folder(files) / path)


def test_oversized_files_and_folders_are_refused_unread(folder):
    root = folder({"a.md": "otter", "huge.txt": ""})
    os.truncate(root / "huge.txt", 21_000_000)
    assert "larger than 20 MB" in Documents(root).skipped["huge.txt"]
    for number in range(26):
        os.truncate(folder({f"{number}.pdf": ""}) / f"{number}.pdf", 199_000_000)
    with pytest.raises(UsageError, match="5 GB"):
        Documents(root)


def test_a_long_lived_object_sees_edits_additions_and_removals(folder):
    root = folder({"a.md": "otter", "b.md": "otter", "c.md": ""})
    documents = Documents(root)
    before = documents.rarity(["otter"])["otter"]
    folder({"a.md": "stoat", "c.md": "otter", "d.md": "stoat"})
    (root / "b.md").unlink()
    assert paths(documents) == ["c.md"]
    assert paths(documents, "stoat") == ["a.md", "d.md"]
    assert documents.skipped == {}
    assert documents.rarity(["otter"])["otter"] > before


def test_only_changed_files_are_read_again(folder):
    root = folder({"a.md": "otter", "b.txt": "otter"})
    time.sleep(0.05)  # A file written this instant is not yet trusted to be final.
    Documents(root)
    folder({"b.txt": "stoat"})
    script = (
        "import sys; from teamgraph.documents import Documents;"
        "sys.addaudithook(lambda event, args: event == 'open' and print(args[0])); Documents(sys.argv[1])"
    )
    opened = subprocess.check_output([sys.executable, "-c", script, root], text=True).splitlines()
    assert [path for path in opened if path.startswith(str(root))] == [str(root / "b.txt")]


def test_threads_search_while_files_arrive(folder):
    documents = Documents(folder({"first.md": "otter"}))

    def add_and_search(number):
        folder({f"{number}.md": "otter"})
        return f"{number}.md" in paths(documents)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(add_and_search, range(24)))
    assert len(paths(documents)) == 25


def test_two_first_runs_at_once_on_a_large_folder_from_an_unguarded_script(folder, tmp_path):
    filler = "Some words to fill the page. " * 1000
    root = folder({f"{number}.txt": f"otter\n\n{filler}" for number in range(300)})
    script = tmp_path / "script.py"
    script.write_text(
        f"from teamgraph.documents import Documents\nprint(len(Documents({str(root)!r}).search('otter', 999)))"
    )
    runs = [subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [run.communicate()[0] for run in runs] == ["300\n", "300\n"]


def test_a_damaged_cache_is_rebuilt(folder):
    root = folder({"a.md": "otter"})
    Documents(root)
    (index,) = Path(os.environ["TEAMGRAPH_CACHE"]).rglob("*.sqlite")
    index.write_bytes(b"not a database" * 100)
    assert paths(Documents(root)) == ["a.md"]


def test_an_unusable_cache_names_the_setting(folder, monkeypatch):
    root = folder({"a.md": "otter"})
    monkeypatch.setenv("TEAMGRAPH_CACHE", str(root / "a.md"))
    with pytest.raises(UsageError, match="TEAMGRAPH_CACHE"):
        Documents(root)


def test_ids_do_not_depend_on_where_the_folder_is(folder, tmp_path):
    root = folder({"a.md": "otter", "b.md": "otter"})
    copy = shutil.copytree(root, tmp_path / "copy")
    here, there = ([passage.id for passage in Documents(path).search("otter")] for path in (root, copy))
    assert here == there
    assert len(set(here)) == 2
