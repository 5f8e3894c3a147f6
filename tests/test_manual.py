import re

import pytest


@pytest.mark.parametrize("page", ["teams", "runs", "debugging", "evaluation"])
def test_a_pages_examples_run_in_order(page, pytestconfig, tmp_path, monkeypatch):
    manual = (pytestconfig.rootpath / "docs" / f"{page}.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    assert examples
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {"__name__": __name__})


def test_links_between_pages_lead_somewhere(pytestconfig):
    for page in [pytestconfig.rootpath / "README.md", *(pytestconfig.rootpath / "docs").glob("*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page.name
                )
