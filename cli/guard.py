"""Turns every way in which a command can end into a message and an exit code, never a traceback."""

import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from pirtool.cli.terminal import progress_display, tell
from pirtool.ops.core.errors import PirtoolError, PirtoolWarning
from pirtool.ops.core.notices import SHOWN_OF_A_KIND, kind_of, logging_warnings

_COULD_NOT = 3
_INTERRUPTED = 130
_PIPE_CLOSED = 141


@contextmanager
def guarded() -> Iterator[None]:
    with errors_as_messages(), _warnings_as_messages(), _termination_as_interrupt(), progress_display():
        yield


@contextmanager
def errors_as_messages() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except (click.ClickException, click.exceptions.Exit, click.Abort):
        raise
    except PirtoolError as error:
        _fail(str(error), error.exit_code)
    except BrokenPipeError:
        _drop_output()
        raise click.exceptions.Exit(_PIPE_CLOSED) from None
    except OSError as error:
        _drop_output()
        _fail(f"{error.filename or 'cannot write the output'}: {error.strerror}", 2)
    except KeyboardInterrupt:
        _fail("interrupted", _INTERRUPTED)
    except MemoryError:
        _fail("there is not enough memory", _COULD_NOT)
    except Exception as error:
        if os.environ.get("PIRTOOL_DEBUG"):
            raise
        # Never exit 1, which a script would take for a verdict.
        _fail(f"internal error: {error!r}. This is a bug in pirtool; PIRTOOL_DEBUG=1 shows where", _COULD_NOT)


def _fail(message: str, exit_code: int) -> NoReturn:
    tell(f"error: {message}")
    raise click.exceptions.Exit(exit_code) from None


def _drop_output() -> None:
    """Python flushes standard output on exit, and would report the same failure again."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _warnings_as_messages() -> Iterator[None]:
    kinds: dict[str, dict[str, None]] = {}

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        alike = kinds.setdefault(kind_of(text := str(message)), {})
        if issubclass(category, PirtoolWarning) and text not in alike:
            alike[text] = None
            if len(alike) <= SHOWN_OF_A_KIND:
                tell(f"warning: {text}")

    with warnings.catch_warnings(), logging_warnings():
        warnings.simplefilter("always", PirtoolWarning)
        warnings.showwarning = show
        try:
            yield
        finally:
            for rest in filter(None, (list(alike)[SHOWN_OF_A_KIND:] for alike in kinds.values())):
                tell(f"warning: {rest[0]}" + f" (and {len(rest) - 1} more like it)" * (len(rest) > 1))


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """So that a job that is cancelled, or loses its terminal, ends its workers and says so."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # not under nohup
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
