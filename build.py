#!/usr/bin/env python3
"""Writes dist/assist.pyz, or the file named as an argument. With --shims, writes bin/ from the shim template."""

import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
sys.path.insert(0, str(PROJECT / "src"))

from assist.packaging import archive, install  # noqa: E402
from assist.system import files  # noqa: E402


def main(argv: list[str]) -> None:
    if argv == ["--shims"]:
        contents = {PROJECT / "bin" / name: install.shim(name) for name in install.SHIM_FILES}
    elif len(argv) > 1 or "".join(argv).startswith("-"):
        sys.exit(__doc__)
    else:
        contents = {Path(argv[0]).resolve() if argv else PROJECT / "dist" / "assist.pyz": archive.build()}
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(str(path), content, 0o755)
        print(path)


if __name__ == "__main__":
    main(sys.argv[1:])
