import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    folder = tmp_path / "user's data [1]"
    folder.mkdir()
    monkeypatch.chdir(folder)
