"""The operator's terminal. Prompts are spoken, so that the wearer's eyes stay on the table."""

import shutil
import subprocess
import sys
import termios

from girsdf_ros.core.errors import UserError, one_line

SPEAKER = "espeak-ng"
BELL = "\a"


class Terminal:
    def __init__(self, voice: str) -> None:
        self._voice = voice
        if voice and not shutil.which(SPEAKER):
            raise UserError(
                f"The protocol's voice needs {SPEAKER}. Install it, or remove 'voice' and read the "
                "prompts aloud."
            )
        self._speak("", "-q")

    def tell(self, text: str) -> None:
        print(text, flush=True)

    def prompt(self, text: str, ring: bool = False) -> None:
        """Prints a prompt for the wearer and, if there is a voice, waits until it is spoken."""
        self.tell(f'  {"Saying" if self._voice else "Say"}: "{text}"{BELL if ring else ""}')
        self._speak(text)

    def ask(self, choices: dict[str, str]) -> str:
        """Returns the chosen key of `choices`: "" for Enter alone, and "q" at the end of input."""
        if sys.stdin.isatty():
            # A key pressed during a trial must not start the next one.
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        while True:
            keys = (f"{key + ', ' if key else ''}Enter: {what}" for key, what in choices.items())
            self.tell(f"  [{' | '.join(keys)}]")
            answer = (sys.stdin.readline() or "q").strip().casefold()
            if answer in choices:
                return answer

    def _speak(self, text: str, *options: str) -> None:
        if self._voice:
            command = [SPEAKER, *options, "-v", self._voice, "--stdin"]
            done = subprocess.run(command, input=text, capture_output=True, text=True)
            if done.returncode:
                cause = one_line(RuntimeError(done.stderr))
                raise UserError(f"{SPEAKER} failed: {cause} See `{SPEAKER} --voices`.")
