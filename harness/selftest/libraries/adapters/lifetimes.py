"""The kit gives the time at which a row expires, and most libraries want how long it lives."""

import time


def seconds_until(expires: int) -> float:
    return expires / 1000 - time.time()
