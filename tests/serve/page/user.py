"""What a user does on the page, and sees."""

import json

from playwright.sync_api import expect

from tests.helpers import EXAMPLE

expect.set_options(timeout=60_000)

SELECT = """(host, [from, to]) => {
    host.focus();
    getSelection().setBaseAndExtent(host.firstChild, from, host.firstChild, to);
}"""
CENTRE = """(host, [from, to]) => {
    const range = new Range();
    range.setStart(host.firstChild, from);
    range.setEnd(host.firstChild, to);
    const { x, y, width, height } = range.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""
MARKED = """name => [...CSS.highlights.get(name) ?? []]
    .map(range => range.startContainer.textContent.slice(range.startOffset, range.endOffset))"""
STORED = """async () => {
    const done = request => new Promise(resolve => { request.onsuccess = () => resolve(request.result); });
    const database = await done(indexedDB.open("deepspeech")), tables = [...database.objectStoreNames];
    const transaction = database.transaction(tables);
    const counts = await Promise.all(tables.map(table => done(transaction.objectStore(table).count())));
    database.close();
    return counts.reduce((sum, count) => sum + count);
}"""


def visit(page, address):
    page.goto(address)
    until(page, "!document.body.inert")
    return page


def transcribe(page, path=EXAMPLE):
    page.set_input_files("#file", path)
    until(page, f"document.title.startsWith('{path.name}') && !document.querySelector('.job')")


def texts(page):
    return page.locator(".text").all_text_contents()


def _find(page, word, paragraph):
    host = page.locator(".text").nth(paragraph)
    start = host.text_content().index(word)
    return host, [start, start + len(word)]


def select(page, word, paragraph=0):
    host, span = _find(page, word, paragraph)
    host.evaluate(SELECT, span)


def centre_of(page, word, paragraph=0):
    host, span = _find(page, word, paragraph)
    return host.evaluate(CENTRE, span)


def until(page, expression):
    """`wait_for_function` needs eval, which the page's security policy forbids."""
    page.evaluate(f"""async () => {{
        for (const deadline = performance.now() + 60_000; !({expression});) {{
            if (performance.now() > deadline) throw new Error("never true: " + {json.dumps(expression)});
            await new Promise(requestAnimationFrame);
        }}
    }}""")


def expect_marked(page, layer, words):
    until(page, f"JSON.stringify(({MARKED})('{layer}')) === JSON.stringify({json.dumps(words)})")


def save(page, what):
    """The download's name and its bytes."""
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Save {what}").click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def saved_json(page):
    return json.loads(save(page, "JSON")[1])


def saved_words(page):
    segments = saved_json(page)["segments"]
    return [(word["text"], word["start"], word["end"]) for segment in segments for word in segment["words"]]


def stored_records(page):
    return page.evaluate(STORED)
