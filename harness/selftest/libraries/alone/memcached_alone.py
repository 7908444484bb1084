"""What the kit finds in memcached, shown with no client library."""

import os
import socket
from unittest import TestCase


class Server(TestCase):
    def ask(self, request: bytes) -> bytes:
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(os.environ["CACHETEST_TARGET"])
            server.sendall(request + b"\r\nquit\r\n")
            return server.makefile("rb").readline().strip()

    def set(self, value: bytes, expiry: int) -> bytes:
        return self.ask(b"set k 0 %d %d\r\n%s" % (expiry, len(value), value))

    def test_a_refused_set_removes_the_old_row(self) -> None:
        self.assertEqual(self.set(b"old", 3600), b"STORED")
        self.assertIn(b"too large", self.set(b"a" * 1500000, 3600))
        self.assertEqual(self.ask(b"get k"), b"END")

    def test_a_row_that_expires_after_2038_is_gone_at_once(self) -> None:
        self.assertEqual(self.set(b"a", 2**31 - 1), b"STORED")
        self.assertEqual(self.ask(b"get k"), b"VALUE k 0 1")
        self.assertEqual(self.set(b"a", 2**31), b"STORED")
        self.assertEqual(self.ask(b"get k"), b"END")
