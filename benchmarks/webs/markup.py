"""Pages in the manner of a content management system: menus, an article, a sidebar and a footer.

A 35 KB page of Debian's Python or Django documentation has about 1,000 words and 700 elements, and so has an
ordinary page here. A page of prose has 2,600 words.
"""

import random

from benchmarks.webs.web import COMMON_WORD, Web, path_of
from benchmarks.webs.words import Words

_MENU_LINKS = 24
_FOOTER_LINKS = 16
_SIDEBAR_LINKS = 25
_BYTES_FOR_EACH_ARTICLE_LINK = 650
_CROSS_HOST_SHARE = 0.15
_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<meta name="description" content="{description}">
<meta property="og:title" content="{title}"><meta property="og:type" content="article">
<link rel="stylesheet" href="/assets/site.css?v=3"><link rel="icon" href="/assets/icon.png">
<style>{style}</style>
<script>window.settings = {{{script}}};</script>
<script defer src="/assets/site.js"></script>
</head><body class="page page-article has-sidebar"><a class="skip-link" href="#content">Skip to content</a>
"""
_STYLE = "".join(f".col-{n}{{flex:0 0 {n * 8}%;margin:0 {n}px;padding:.5rem}}" for n in range(1, 13))
_SCRIPT = ",".join(f'"feature_{n}":{{"enabled":true,"weight":{n}}}' for n in range(20))


class Site:
    """One host. Its pages share their menus and footer, and nothing else."""

    def __init__(self, web: Web, host: int, words: Words, is_prose: bool) -> None:
        self._web, self._host, self._words, self._is_prose = web, host, words, is_prose
        self._rng = random.Random(host)
        pages = [number % web.pages_per_host for number in range(_MENU_LINKS + _FOOTER_LINKS)]
        self._header = (
            f'<header class="site-header"><div class="container"><img src="/assets/logo.png" alt="Logo">'
            f'<nav aria-label="Main">{self._menu([path_of(page) for page in pages[:_MENU_LINKS]], 2)}</nav>'
            '<a class="button" href="/account/login">Log in</a></div></header>\n'
        )
        self._footer = (
            '<footer class="site-footer"><div class="container">'
            f"{self._menu([web.url(host, page) for page in pages[_MENU_LINKS:]], 2)}"
            f"<p><small>© {words.take(20)}</small></p></div></footer></body></html>\n"
        )

    def page(self, page: int, size: int) -> str:
        title = self._words.take(6).capitalize()
        head = _HEAD.format(title=title, description=self._words.take(22), style=_STYLE, script=_SCRIPT)
        related = [path_of(child) for child in self._web.children(page)]
        related += [self._href(page) for _ in range(_SIDEBAR_LINKS - len(related))]
        parts = [
            f'{head}{self._header}<div class="layout"><main id="content"><article><h1>{title}</h1>\n'
            f'<p class="lead">{self._sentence()} {COMMON_WORD} {self._web.own_word(self._host, page)}.</p>\n'
        ]
        end = f'</article></main><aside class="sidebar">{self._menu(related, 5)}</aside></div>{self._footer}'
        room = size - len(parts[0]) - len(end)
        while room > _BYTES_FOR_EACH_ARTICLE_LINK / 2:
            parts.append(self._block(page, len(parts)))
            room -= len(parts[-1])
        return "".join(parts) + end

    def _block(self, page: int, number: int) -> str:
        take = self._words.take
        link = f'<a class="reference" href="{self._href(page)}">{take(self._rng.randint(1, 4))}</a>'
        if not self._is_prose:
            return self._reference_entry(link, number)
        if number % 7 == 3:
            cells = (
                f'<tr><th scope="row">{take(2)}</th><td class="cell">{take(6)}</td></tr>' for _ in range(5)
            )
            return f'<table class="data"><caption>{link}</caption><tbody>{"".join(cells)}</tbody></table>\n'
        if number % 7 == 6:
            items = (f'<li><span class="term">{take(2)}</span> {self._sentence()}</li>' for _ in range(4))
            return f'<h2 id="part-{number}">{take(4)}</h2><ul>{"".join(items)}<li>{link}</li></ul>\n'
        return (
            f'<div class="block block-text"><p>{self._sentence()} {take(6).capitalize()} <em>{take(2)}</em> '
            f'{link} {take(5)}. {self._sentence()} <strong>{take(2)}</strong> &amp; <code class="literal">'
            f'<span class="pre">{take(1)}</span></code> — {self._sentence()} {self._sentence()}</p></div>\n'
        )

    def _reference_entry(self, link: str, number: int) -> str:
        take = self._words.take
        heading = f'<h2 id="part-{number}">{take(4)}</h2>' if number % 7 == 6 else ""
        code = "".join(f'<span class="n">{take(1)}</span><span class="p">{sign}</span>' for sign in ".(,)")
        return (
            f'<section class="entry entry-function" id="entry-{number}">{heading}<p>{take(6).capitalize()} '
            f'{link} — <code class="docutils literal notranslate"><span class="pre">{take(1)}</span></code> '
            f'{take(5)}.</p><div class="highlight-python notranslate"><div class="highlight">'
            f"<pre>{code}</pre></div></div></section>\n"
        )

    def _sentence(self) -> str:
        return f"{self._words.take(self._rng.randint(8, 22)).capitalize()}."

    def _menu(self, hrefs: list[str], words: int) -> str:
        items = (
            f'<li class="menu-item"><a class="menu-link" href="{href}">'
            f"<span>{self._words.take(words)}</span></a></li>\n"
            for href in hrefs
        )
        return f'<ul class="menu">{"".join(items)}</ul>'

    def _href(self, page: int) -> str:
        target = self._rng.randrange(self._web.pages_per_host)
        kind = self._rng.random()
        if kind < _CROSS_HOST_SHARE:
            return self._web.url(self._rng.randrange(self._web.hosts), target)
        if kind < 0.3:
            return self._web.url(self._host, target)
        if kind < 0.6:
            return f"{'..' if page else '.'}{path_of(target)}"
        return path_of(target) if kind < 0.9 else f"{path_of(target)}#part-6"
