"""DOT drawn as SVG by Graphviz, where that is installed."""

import subprocess

from tavkit.base import limits
from tavkit.base.errors import TavError
from tavkit.base.text import one_line


def to_svg(dot: str) -> bytes:
    try:
        return subprocess.run(
            ["dot", "-Tsvg"],
            input=dot.encode(),
            capture_output=True,
            timeout=limits.GRAPHVIZ_SECONDS,
            check=True,
        ).stdout
    except FileNotFoundError:
        hint = "Install Graphviz, or use --format dot or mermaid"
        raise TavError("SVG needs the program `dot`", hint=hint) from None
    except subprocess.TimeoutExpired:
        hint = "Use --format dot, and draw it with `sfdp -Tsvg`"
        raise TavError(
            f"Graphviz took more than {limits.GRAPHVIZ_SECONDS} seconds", hint=hint
        ) from None
    except subprocess.CalledProcessError as error:
        said = one_line(error.stderr.decode(errors="replace"))
        raise TavError(f"Graphviz failed: {said}") from None
