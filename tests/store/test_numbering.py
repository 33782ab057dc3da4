import sqlite3
from contextlib import closing

import pytest

from pitwatch.errors import UserError
from pitwatch.store.numbering import RESERVE, Numbering
from pitwatch.store.store import Store

WALL = 1_800_000_000_000


def test_a_replaced_folder_starts_beyond_its_old_numbers(tmp_path):
    assert Numbering(tmp_path, None, WALL).next_seq == WALL


def test_a_clean_stop_leaves_no_gap(tmp_path):
    Numbering(tmp_path, None, WALL).close(WALL + 7)
    again = Numbering(tmp_path, WALL + 7, WALL + 10**9)
    assert (again.next_seq, again.has_skipped) == (WALL + 7, False)


@pytest.mark.parametrize("next_stored", [WALL + 5, None])
def test_after_a_power_cut_the_reserve_is_skipped_even_in_1970(tmp_path, next_stored):
    first = Numbering(tmp_path, None, WALL)
    first.reserve(WALL + RESERVE - 10)
    first.stop_vouching()
    again = Numbering(tmp_path, next_stored, 1000)
    assert (again.next_seq, again.has_skipped) == (WALL + 2 * RESERVE - 10, True)


def test_an_old_copy_of_the_database_reuses_no_number(tmp_path):
    Numbering(tmp_path, None, WALL).close(WALL + 500)
    assert Numbering(tmp_path, WALL + 3, WALL).next_seq == WALL + 500


def test_a_store_from_a_newer_release_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "pitwatch.db")) as newer:
        newer.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="format 99"):
        Store(tmp_path, ["broker"], WALL)
    assert [path.name for path in tmp_path.iterdir()] == ["pitwatch.db"]


def test_runs_that_cannot_save_their_reservation_share_no_number(tmp_path, monkeypatch):
    Numbering(tmp_path, None, WALL).close(WALL + 5)
    with monkeypatch.context() as disk:
        disk.setattr("os.write", lambda *_: tmp_path.read_bytes())  # raises an OSError
        starts = [Numbering(tmp_path, WALL + 5, 1000).next_seq for _ in range(2)]
    starts.append(Numbering(tmp_path, WALL + 5, 1000).next_seq)
    assert starts == [WALL + 5 + RESERVE * runs for runs in (1, 2, 3)]
