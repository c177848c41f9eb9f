"""Reading a page in a browser."""

OVERLAPS = """svg => {
    const boxes = [...svg.querySelectorAll("text")].map(text => text.getBoundingClientRect());
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return [boxes.length, boxes.filter((a, at) => boxes.slice(at + 1).some(b => meet(a, b))).length];
}"""


def report(run):
    return run.path / "report.html"


def has(text, *phrases):
    return [each for each in phrases if each not in " ".join(text.split())] == []


def searched(page, text):
    page.fill("#search", text)
    return [row.locator("td").all_inner_texts() for row in page.locator("#found tbody tr").all()]
