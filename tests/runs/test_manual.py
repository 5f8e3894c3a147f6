import re


def test_the_manuals_examples_run_in_order(pytestconfig, tmp_path, monkeypatch):
    manual = (pytestconfig.rootpath / "docs" / "runs.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    assert examples
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {"__name__": __name__})
