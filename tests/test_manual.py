"""The manual's Python works, its links lead somewhere, and its generated pages are current."""

import re
import shutil
from pathlib import Path

import pytest

from scripts import reference
from teamgraph.insight import load_cases
from teamgraph.serve import create_app
from tests.providers.conftest import server  # noqa: F401
from tests.scripts import says
from tests.serve.servers import TOKEN, in_thread

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    marks = {"local-model": [pytest.mark.real_model]}
    chosen = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", [pytest.param(p, id=p.stem, marks=marks.get(p.stem, [])) for p in chosen])


@pytest.fixture(autouse=True)
def in_a_clone(server, tmp_path, monkeypatch):  # noqa: F811
    """A loopback server plays the providers."""
    server.script = lambda request: "Fine."
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for name, value in {"TEAMGRAPH_MODEL": "deepseek:deepseek-flash", "TEAM_TOKEN": TOKEN}.items():
        monkeypatch.setenv(name, value)


@pages_with("python")
def test_a_pages_python_runs_in_order(page):
    code = "\n".join(blocks(page, "python"))
    code = code.replace("LocalModel(", "LocalModel(source='HuggingFaceTB/SmolLM2-135M-Instruct', ")
    given = {"__name__": __name__, "team": says("team", "25 days."), "token": TOKEN}
    if "127.0.0.1:8000" not in code:
        return exec(code, given)
    with in_thread(create_app(given["team"], store="served.db", token=TOKEN)) as served:
        return exec(code.replace("http://127.0.0.1:8000", served.url), given)


@pytest.mark.parametrize("language", ["csv", "yaml"])
def test_the_case_files_load(language):
    Path(f"cases.{language}").write_text(blocks(ROOT / "docs" / "evaluation.md", language)[0])
    assert len(load_cases(f"cases.{language}")) == 2


@pytest.mark.parametrize("name", reference.PAGES)
def test_a_generated_page_is_current(name):
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == reference.PAGES[name](), "python -m scripts.reference"


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
                assert anchor in anchors, page.name
