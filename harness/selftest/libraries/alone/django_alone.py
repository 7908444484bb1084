"""What the kit finds in Django's caches, shown with Django alone."""

import errno
import sqlite3
import tempfile
from typing import Any
from unittest import TestCase, mock

import django
from django.conf import settings
from django.core.cache.backends.db import DatabaseCache
from django.core.cache.backends.filebased import FileBasedCache
from django.core.management import call_command
from django.db import connection

from rival import before

folder = tempfile.TemporaryDirectory()
DATABASE = f"{folder.name}/cache.sqlite3"
settings.configure(
    USE_TZ=True, DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATABASE}}
)
django.setup()
call_command("createcachetable", "cache")


def tearDownModule() -> None:
    folder.cleanup()


class Files(TestCase):
    def setUp(self) -> None:
        self.cache = FileBasedCache(tempfile.mkdtemp(dir=folder.name), {})

    def test_two_adds_both_win(self) -> None:
        with before("os.rename", lambda: self.assertTrue(self.cache.add("k", "b"))):
            self.assertTrue(self.cache.add("k", "a"))

    def test_add_raises_if_the_row_is_deleted_meanwhile(self) -> None:
        self.cache.set("k", "old")
        with before("open", lambda: self.cache.delete("k")):
            self.assertRaises(FileNotFoundError, self.cache.add, "k", "a")

    def test_a_get_deletes_a_row_that_was_just_set(self) -> None:
        self.cache.set("k", "old", 0)
        with before("os.remove", lambda: self.cache.set("k", "new")):
            self.cache.get("k")
        self.assertIsNone(self.cache.get("k"))

    def test_a_failed_stat_is_taken_for_no_row(self) -> None:
        self.cache.set("k", "old")
        with mock.patch("os.stat", side_effect=OSError(errno.EIO, "I/O error")):
            self.cache.delete("k")
        self.assertEqual(self.cache.get("k"), "old")
        with mock.patch("os.stat", side_effect=[OSError(errno.EIO, "I/O error")]):
            self.assertFalse(self.cache.has_key("k"))  # which is all that add asks


class Database(TestCase):
    def setUp(self) -> None:
        self.cache = DatabaseCache("cache", {})
        self.cache.clear()

    def test_writes_are_dropped_while_another_connection_writes(self) -> None:
        other = sqlite3.connect(DATABASE)
        other.execute("BEGIN IMMEDIATE")
        self.assertFalse(self.cache.add("k", "a"))
        self.cache.set("k", "a")
        other.close()
        self.assertIsNone(self.cache.get("k"))

    def test_a_set_on_a_full_disk_says_nothing(self) -> None:
        self.addCleanup(connection.close)
        self.cache.set("k", "old")
        connection.cursor().execute("PRAGMA max_page_count = 1")
        self.cache.set("k", "a" * 100000)
        self.assertEqual(self.cache.get("k"), "old")

    def test_a_get_deletes_a_row_that_was_just_set(self) -> None:
        turns = []

        def set_before_delete(execute: Any, sql: str, *rest: object) -> Any:
            if sql.startswith("DELETE"):
                turns.append(self.cache.set("k", "new"))
            return execute(sql, *rest)

        self.cache.set("k", "old", 0)
        with connection.execute_wrapper(set_before_delete):
            self.cache.get("k")
        self.assertEqual(len(turns), 1)
        self.assertIsNone(self.cache.get("k"))
