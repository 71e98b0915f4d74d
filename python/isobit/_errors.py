"""The exceptions."""

from __future__ import annotations


class Error(Exception):
    """A diagnostic. As a string it is what the command prints, with the source line."""

    def __init__(
        self,
        rendered: str,
        message: str | None = None,
        file: str | None = None,
        line: int | None = None,
        help: str | None = None,
    ) -> None:
        super().__init__(rendered)
        self.message = message or rendered
        self.file = file
        self.line = line
        self.help = help


class CompileError(Error):
    """A program cannot be read or compiled, or a module cannot be loaded or saved."""


class RunError(Error):
    """A call was refused: the arguments do not fit, or a check in the program failed. The module still works."""


class CheckError(Error):
    """`check` found a mismatch, or had no call to compare."""
