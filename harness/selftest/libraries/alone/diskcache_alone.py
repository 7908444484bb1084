"""What the kit finds in diskcache, shown with diskcache alone."""

import resource
import tempfile
from unittest import TestCase

import diskcache

from rival import before

LARGE = 70000


class LargeValues(TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.cache = diskcache.Cache(folder.name)
        self.cache.set("k", b"a" * LARGE)

    def test_a_row_that_is_being_replaced_is_missed(self) -> None:
        other = diskcache.Cache(self.cache.directory)
        with before("open", lambda: other.set("k", b"b" * LARGE)):
            self.assertIsNone(self.cache.get("k"))

    def test_a_file_that_cannot_be_opened_is_a_miss(self) -> None:
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        try:
            self.assertIsNone(self.cache.get("k"))
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        self.assertIsNotNone(self.cache.get("k"))
