"""A real terminal for full-screen programs: one pane of a tmux server of its own."""

from pathlib import Path
import re
import time

from .lab import Lab
from .process import TIMEOUT, run


class Terminal:
    def __init__(
        self, lab: Lab, env: dict[str, str], *command: str | Path, size: tuple[int, int] = (80, 24)
    ) -> None:
        """The command gets env, but for TERM and with a UTF-8 locale."""
        self._tmux = "tmux", "-u", "-f", "/dev/null", "-S", str(lab.folder() / "tmux")
        self._env = {name: value for name, value in env.items() if name not in ("TMUX", "NO_COLOR")}
        self._env["LC_ALL"] = "C.UTF-8"
        options = "set -g status off ; set -g remain-on-exit on ; set -s escape-time 0 ;".split()
        self.tmux(*options, "new-session", "-d", f"-x{size[0]}", f"-y{size[1]}", "env", *command)
        lab.callback(self.tmux, "kill-server")

    def tmux(self, *args: str | Path) -> str:
        return run(*self._tmux, *args, env=self._env).stdout

    def ask(self, formats: str) -> str:
        """Expands tmux's formats, such as #{pane_pid}."""
        return self.tmux("display-message", "-p", formats).rstrip("\n")

    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def styled_text(self) -> str:
        """The same with escape sequences for colours and attributes, and with trailing spaces."""
        return self.tmux("capture-pane", "-p", "-e", "-N")

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", f"-x{width}", f"-y{height}")

    def shows(self, *patterns: str, without: str = "(?!)") -> str:
        """Waits for a screen that has all of the regular expressions, and returns it."""
        deadline = time.monotonic() + TIMEOUT
        while True:
            text = self.text()
            missing = [pattern for pattern in patterns if not re.search(pattern, text, re.M)]
            if not missing and not re.search(without, text, re.M):
                return text
            assert time.monotonic() < deadline, f"lacks {missing}, or has {without}:\n{text}"
            time.sleep(0.05)
