"""For MkDocs. A link to a file outside docs/ works in the repository; on the site it becomes that path."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def on_page_markdown(markdown, page, **_):
    def shown(link):
        target = (Path(page.file.abs_src_path).parent / link[2]).resolve()
        if target.is_relative_to(ROOT / "docs") or not target.exists():
            return link[0]  # MkDocs checks it
        path = f"`{target.relative_to(ROOT).as_posix()}`"
        return path if link[1].strip("`/") in path else f"{link[1]} ({path})"

    return re.sub(r"\[([^\]]+)\]\((\.\./[^)#]+)[^)]*\)", shown, markdown)
