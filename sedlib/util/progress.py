"""Progress as plain lines, which stay readable in logs and when several jobs share a terminal."""

import sys
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

Item = TypeVar("Item")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Progress:
    """Reports how far long work has come and the time left, less often the longer it runs."""

    def __init__(self, title: str, total: int, done: int = 0) -> None:
        self.title, self.total, self.first = title, total, done
        self.started = self.reported = time.monotonic()

    def update(self, done: int, detail: str = "") -> None:
        now = time.monotonic()
        elapsed = now - self.started
        if done > self.first and now - self.reported > min(60, max(5, elapsed / 4)):
            left = timedelta(seconds=round(elapsed * (self.total - done) / (done - self.first)))
            say(f"{self.title} {done:,}/{self.total:,}, {left} left{detail}")
            self.reported = now


def track(items: Sequence[Item], title: str) -> Iterator[Item]:
    progress = Progress(title, len(items))
    for done, item in enumerate(items, 1):
        yield item
        progress.update(done)
