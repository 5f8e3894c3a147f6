import pytest


@pytest.fixture
def folder(tmp_path):
    """Writes files, given as text or bytes by path, and returns their folder."""

    def write(files):
        root = tmp_path / "documents"
        root.mkdir(exist_ok=True)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return write
