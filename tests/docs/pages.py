"""Reading the README and the pages under docs/."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
NAMES = ["README", *sorted(path.stem for path in ROOT.glob("docs/*.md"))]


def page(name):
    return (ROOT / ("README.md" if name == "README" else f"docs/{name}.md")).read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
