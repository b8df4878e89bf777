"""Imports that happen in the middle of a solve, where Ctrl-C must not get lost."""

import signal
import sys
from importlib import import_module
from threading import current_thread, main_thread
from types import ModuleType


def load(module: str) -> ModuleType:
    """Import a module that is slow to load. Ctrl-C takes effect as soon as that is done.

    An extension that is interrupted while it loads may swallow the KeyboardInterrupt, or turn it
    into an ImportError.
    """
    if module in sys.modules or current_thread() is not main_thread():
        return import_module(module)
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler):  # Then Ctrl-C raises nothing in Python.
        return import_module(module)
    presses = []
    signal.signal(signal.SIGINT, lambda *press: presses.append(press))
    try:
        return import_module(module)
    finally:
        signal.signal(signal.SIGINT, handler)
        if presses:
            handler(*presses[0])
