"""A collecting crawl that runs beside the labelling page, in a process of its own."""

import subprocess
import sys
import threading
from collections.abc import Sequence

STOP_SECONDS = 10


class Collection:
    """`command` crawls from `url`. Each run carries on where the one before it stopped."""

    def __init__(self, url: str, command: Sequence[str]) -> None:
        self.url = url
        self.last_warning = ""
        self._command = command
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        with self._lock:
            if not self.running:
                self.last_warning = ""
                self._process = subprocess.Popen(
                    self._command, stderr=subprocess.PIPE, text=True, errors="replace"
                )
                threading.Thread(target=self._relay, args=[self._process], daemon=True).start()

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            try:
                self._process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()

    def _relay(self, process: "subprocess.Popen[str]") -> None:
        assert process.stderr
        with process.stderr as lines:
            for line in lines:
                self.last_warning = line.strip() or self.last_warning
                sys.stderr.write(line)
