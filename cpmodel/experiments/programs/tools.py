"""Finds compilers and interpreters."""

import re
import shutil
import subprocess
from pathlib import Path

# A version manager puts a stand-in on the PATH. With these arguments, a tool prints where it is.
_LOCATORS = {
    "rustc": (["--print", "sysroot"], r"(.+)"),
    "node": (["--print", "process.execPath"], r"(.+)"),
    "java": (["-XshowSettings:properties", "-version"], r"java\.home = (.+)"),
    "javac": (["-J-XshowSettings:properties", "-version"], r"java\.home = (.+)"),
}


def find_tool(name: str) -> str | None:
    """The path of a compiler or an interpreter, or None if it is not installed."""
    found = shutil.which(name)
    if not found or name not in _LOCATORS:
        return found
    arguments, pattern = _LOCATORS[name]
    done = subprocess.run([found, *arguments], capture_output=True, text=True, errors="replace")
    if match := re.search(pattern, done.stdout + done.stderr):
        place = Path(match[1].strip())
        # JDK 8 has its compiler in the folder above that of its runtime.
        for folder in (place.parent, place / "bin", place.parent / "bin"):
            if real := shutil.which(name, path=folder):
                return real
    return found
