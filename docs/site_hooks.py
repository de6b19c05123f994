"""Adds files from outside docs/ to the site, so that the same links work there and in a clone.

README.md is the front page. Any other file that a page links to, such as an example's source,
becomes a page under repository/.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[1]
_IN_THE_NAVIGATION = ("README.md", "CONTRIBUTING.md", "CHANGELOG.md", "LICENSE")
_RELATIVE_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")  # the path, without its anchor

_sources: dict[str, str] = {}  # each page's path in the repository, by its path in the site


def on_files(files: Files, config: MkDocsConfig) -> Files:
    _sources.clear()
    _sources.update({it.src_uri: f"docs/{it.src_uri}" for it in files.documentation_pages()})
    waiting = [*_sources.values(), *_IN_THE_NAVIGATION]
    while waiting:
        source = waiting.pop()
        text = _markdown(source)
        if (uri := _site_path(source)) not in _sources:
            _sources[uri] = source
            files.append(File.generated(config, uri, content=text))
        for link in _RELATIVE_LINK.findall(text) if source.endswith(".md") else ():
            target = _target(source, link)
            is_new = _site_path(target) not in _sources
            if is_new and _is_outside(target) and (ROOT / target).is_file():
                waiting.append(target)
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    def in_the_site(link: re.Match[str]) -> str:
        target = _site_path(_target(source, link[0]))
        return posixpath.relpath(target, posixpath.dirname(page.file.src_uri) or ".")

    source = _sources[page.file.src_uri]
    return _RELATIVE_LINK.sub(in_the_site, markdown) if source.endswith(".md") else markdown


def _target(source: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), link))


def _is_outside(source: str) -> bool:
    return not source.startswith("docs/") or source.endswith(".py")


def _site_path(source: str) -> str:
    if not _is_outside(source):
        return source.removeprefix("docs/")
    if source == "README.md":
        return "index.md"
    return f"repository/{source.removeprefix('.').removesuffix('.md')}.md"


def _markdown(source: str) -> str:
    text = (ROOT / source).read_text("utf-8")
    if source.endswith(".md"):
        return text
    language = "python" if source.endswith(".py") else "text"
    # Source is left out of the search, where it would bury the reference.
    return f"---\nsearch:\n  exclude: true\n---\n# {source}\n\n````{language}\n{text}````\n"
