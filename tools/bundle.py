"""usage: bundle.py DIR

Copies the built tests and benchmarks, stripped and with the libraries that they load, into a folder
that runs on another machine through its `run` script.
"""

import functools
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COPIED = ["build/bin", "build/lib", "build/npp/lib", "build/npp/include", "build/python"]
COPIED += ["tests", "docs", "examples", "tools", "npp", "bench"]
JAVA_FILES = ["build/java/pixact.jar", "build/java/pixact-tests.jar", "build/npp/functions.txt"]
JAVA_MODULES = "java.desktop,jdk.compiler,jdk.zipfs"  # The compiler runs the examples.
# The tests open no window, draw no text and play no sound, and these would bring in X11.
UNUSED_JAVA_LIBRARIES = ["awt_xawt", "fontmanager", "jawt", "jsound", "splashscreen"]


def is_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


@functools.cache
def libraries_of(program: Path) -> set[Path]:
    """Those that come from the development environment; the other machine has the system's."""
    listing = subprocess.run(["readelf", "-d", program], capture_output=True, text=True, check=True)
    names = re.findall(r"\(NEEDED\).*\[(.*)\]", listing.stdout)
    direct = {path for name in names if (path := ROOT / ".conda/lib" / name).exists()}
    return direct.union(*map(libraries_of, direct))


def add_java(folder: Path) -> None:
    (folder / "build/java").mkdir()
    for name in JAVA_FILES:
        shutil.copy(ROOT / name, folder / name)
    runtime = folder / "build/java/runtime"
    # Left uncompressed, since an archive of the bundle is then half the size.
    flags = ["--strip-java-debug-attributes", "--no-header-files"]
    flags += ["--no-man-pages", "--add-modules", JAVA_MODULES, "--output", str(runtime)]
    subprocess.run([ROOT / ".conda/jlink/bin/jlink", *flags], check=True)
    for name in UNUSED_JAVA_LIBRARIES:
        (runtime / f"lib/lib{name}.so").unlink()


def main(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} is not empty; remove it, or name another folder")
    for name in COPIED:
        shutil.copytree(ROOT / name, folder / name, symlinks=True)
    shutil.copy(ROOT / "pyproject.toml", folder)
    shutil.copy(ROOT / "tools/run-bundle", folder / "run")
    add_java(folder)

    programs = [path for path in (folder / "build").rglob("*") if is_program(path)]
    copies: dict[Path, Path] = {}
    for library in sorted({found for program in programs for found in libraries_of(program)}):
        target = folder / "build/lib" / library.name
        if copies.setdefault(library.resolve(), target) == target:
            shutil.copy(library, target)
        else:
            target.symlink_to(copies[library.resolve()].name)
    subprocess.run(["strip", *programs, *copies.values()], check=True)
    print(f"Copy {folder} to the other machine, and there use: run test | sanitize | bench")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
