import pytest

from teamgraph import UsageError, load_team
from teamgraph.teams import drawing

CHINESE = """\
network: 服务台
members:
  - agent: 前台
    description: 接待员工，把问题转给合适的同事。
    instructions: |
      先问好。
      再回答问题。
  - agent: 培训专员
    description: 根据员工手册回答培训方面的问题。
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk"])
def test_a_file_loads_alike_however_it_was_saved(load, tmp_path, encoding, line_end):
    path = tmp_path / "团队.yaml"
    path.write_bytes(CHINESE.replace("\n", line_end).encode(encoding))
    team = load_team(path)
    assert drawing.text(team) == drawing.text(load(CHINESE))
    assert team.members["前台"].instructions == "先问好。\n再回答问题。\n"
    path.write_bytes(f"{CHINESE}start: 后台".replace("\n", line_end).encode(encoding))
    with pytest.raises(UsageError, match=r'团队.yaml, line 10: The start is "后台"'):
        load_team(path)


def test_names_that_look_like_numbers_or_truth_values_stay_as_written(load):
    team = load("{network: 1.10, members: [agent: no, agent: 007, agent: 2024-01-02], start: 007}")
    assert (team.name, team.start, list(team.members)) == ("1.10", "007", ["no", "007", "2024-01-02"])


def test_aliases_and_merge_keys_repeat_settings(load):
    team = load("""
        workflow: w
        stages:
          - &first {agent: a, instructions: &rule Be brief., share: full}
          - {<<: *first, agent: b}
          - {agent: c, description: *rule}
    """)
    _, b, c = team.members.values()
    assert (b.name, b.instructions, b.share, c.description) == ("b", "Be brief.", "full", "Be brief.")


def aliases_of_aliases(wrap):
    levels = (f"a{n}: &a{n} {wrap.format(', '.join([f'*a{n - 1}'] * 9))}" for n in range(1, 12))
    return "\n".join(["a0: &a0 {x: y}", *levels])


OVER_A_LIMIT = {
    "bytes": ("agent: a\n" + "#" * 1_000_000, "larger than 1,000,000 bytes"),
    # The bracket is never closed, so reading on to the end would give another error.
    "values": ("agent: [" + "a," * 400_000, "line 1: .*over 20,000"),
    "brackets": ("agent: " + "[" * 100_000, "line 1: .*more than 50 levels"),
    "dashes": ("- " * 100_000, "line 1: .*more than 50 levels"),
    "aliased lists": (aliases_of_aliases("[{}]"), "over 20,000"),
    "aliased merges": (aliases_of_aliases("{{<<: [{}]}}"), "over 20,000"),
    "aliased text": (f"a: &a {'x' * 10_000}\nb: [{'*a,' * 200}]", "1,000,000 characters"),
    "alias in itself": ("&a {network: n, members: [*a]}", "contains itself"),
    "merge of itself": ("&a {<<: *a}", "contains itself"),
}


@pytest.mark.parametrize("case", OVER_A_LIMIT)
def test_a_file_over_a_limit_is_refused(load, case):
    text, message = OVER_A_LIMIT[case]
    with pytest.raises(UsageError, match=message):
        load(text)


def test_a_binary_file_is_refused(tmp_path):
    (tmp_path / "team.yaml").write_bytes(bytes(range(256)) * 8)
    with pytest.raises(UsageError, match="binary data"):
        load_team(tmp_path / "team.yaml")
