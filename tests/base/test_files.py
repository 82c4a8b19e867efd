from concurrent.futures import ThreadPoolExecutor

import pytest

from tavkit import files
from tavkit.base.errors import TavError
from tavkit.config import MASK, USER, Config, workspace_of


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), files.writing(path, replace=True) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def test_replacing_is_asked_for_and_keeps_the_link_and_mode(tmp_path):
    path, link = tmp_path / "a", tmp_path / "link"
    path.write_bytes(b"old")
    path.chmod(0o640)
    link.symlink_to(path)
    with pytest.raises(TavError, match="--force"):
        files.write_bytes(link, b"new", replace=False)
    files.write_bytes(link, b"new", replace=True)
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o640,
    )


def test_a_held_lock_is_refused_and_a_freed_one_taken(tmp_path):
    with files.locked(tmp_path / "lock"), pytest.raises(files.Busy):
        files.locked(tmp_path / "lock", wait=0).__enter__()
    with files.locked(tmp_path / "lock", wait=0):
        pass


def test_option_beats_environment_beats_file(tmp_path):
    (tmp_path / "config.yaml").write_text("user: 007\nmask: off\n")
    env = {"TAV_HOME": str(tmp_path)}
    assert (Config(env).get(USER), Config(env).get(MASK)) == ("007", False)
    assert Config(env | {"TAV_USER": "env"}).get(USER) == "env"
    assert Config(env | {"TAV_USER": "env"}).get(USER, "option") == "option"
    with pytest.raises(TavError, match="TAV_MASK: mask must be true or false"):
        Config(env | {"TAV_MASK": "maybe"}).get(MASK)


def test_the_home_is_private(tmp_path):
    config = Config({"TAV_HOME": str(tmp_path / "home")})
    config.folder("assets")
    assert config.home.stat().st_mode & 0o777 == 0o700


def test_a_workspace_is_a_name_a_git_root_or_a_folder(tmp_path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    assert workspace_of(str(tmp_path / "repo/src")) == str(tmp_path / "repo")
    assert workspace_of(str(tmp_path / "plain")) == str(tmp_path / "plain")
    assert workspace_of("garden") == "garden"


def test_writers_of_one_file_take_turns(tmp_path):
    def write(number):
        for _ in range(20):
            files.write_bytes(tmp_path / "a", bytes([number]) * 50_000, replace=True)
            assert len(set((tmp_path / "a").read_bytes())) == 1

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert [(path.name, path.stat().st_size) for path in tmp_path.iterdir()] == [("a", 50_000)]
