import json

import pytest

from teamgraph import UsageError
from teamgraph.teamfile import import_object


def test_installed_modules_and_attributes_are_found(tmp_path):
    assert import_object("json:JSONDecoder.decode", tmp_path) is json.JSONDecoder.decode


def test_a_file_and_its_module_name_give_one_object(write, tmp_path):
    write("shapes.py", "class Shape: ...")
    assert import_object("shapes.py:Shape", tmp_path) is import_object("shapes:Shape", tmp_path)


@pytest.mark.parametrize("path", ["kit.py:owner", "kit:owner"])
def test_two_folders_may_each_have_a_file_of_one_name(write, tmp_path, path):
    for owner in "ab":
        write(f"{owner}/kit.py", f"owner = {owner!r}")
    assert [import_object(path, tmp_path / owner) for owner in "aba"] == ["a", "b", "a"]


def test_a_local_file_does_not_replace_an_installed_module(write, tmp_path):
    write("json.py", "mine = True")
    assert import_object("json.py:mine", tmp_path)
    assert __import__("json") is json


def test_code_imports_its_neighbours_and_packages(write, tmp_path):
    write("kit/__init__.py", "")
    write("kit/inner.py", "from .other import value")
    write("kit/other.py", "from neighbour import value")
    write("neighbour.py", "value = 5")
    assert import_object("kit.inner:value", tmp_path) == 5


def test_a_file_that_failed_is_imported_once_it_is_mended(write, tmp_path):
    write("kit.py", "import not_installed_anywhere")
    with pytest.raises(UsageError, match=r"kit.py, line 1: ModuleNotFoundError"):
        import_object("kit:value", tmp_path)
    write("kit.py", "value = 1")
    assert import_object("kit:value", tmp_path) == 1


@pytest.mark.parametrize("path", ["json", "json.dumps", "json:", ":dumps", "a b:c"])
def test_a_malformed_path_is_told_the_form(path):
    with pytest.raises(UsageError, match='Write "module:name"'):
        import_object(path)
