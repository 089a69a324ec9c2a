"""The step that writes a browser's real boxes into a page, for the image features to read."""

from typing import Any

from scrapy_srv.images.geometry import BOX_ATTRIBUTE, UNKNOWN_HEIGHT, UNKNOWN_WIDTH

_STAND_IN = (
    "data:image/svg+xml,%3Csvg%20xmlns=%22http://www.w3.org/2000/svg%22%20"
    f"width=%22{UNKNOWN_WIDTH}%22%20height=%22{UNKNOWN_HEIGHT}%22/%3E"
)

# An image that is blocked, broken or still lazy collapses to the size of an icon. It is measured
# with a stand-in of a size that is no evidence, so that only the style sheet can make it small.
RECORD_BOXES = f"""async () => {{
  const standIn = Object.assign(new Image(), {{src: "{_STAND_IN}"}});
  const canStandIn = await standIn.decode().then(() => true, () => false);
  const unloaded = new Map([...document.images]
    .filter(image => image.naturalWidth <= 1)
    .map(image => [image, image.getAttribute("style")]));
  const inline = [...unloaded.keys()].filter(image => getComputedStyle(image).display == "inline");
  for (const image of inline) image.style.display = "inline-block";
  for (const image of unloaded.keys()) image.style.content = `url("${{standIn.src}}")`;

  const root = document.documentElement;
  const boxes = [...root.querySelectorAll("*")]
    .filter(element => element.childElementCount || /^h[1-3]$|img|image/.test(element.localName))
    .filter(element => canStandIn || !unloaded.has(element))
    .map(element => [element, element.getBoundingClientRect()]);
  boxes.push([root, new DOMRect(-scrollX, -scrollY, root.scrollWidth, root.scrollHeight)]);

  for (const [image, style] of unloaded) {{
    image.setAttribute("style", style ?? "");
    if (style === null) image.removeAttribute("style");
  }}
  for (const [element, box] of boxes) {{
    const sides = [box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round);
    if (sides[2] && sides[3]) element.setAttribute("{BOX_ATTRIBUTE}", sides.join(" "));
    else element.removeAttribute("{BOX_ATTRIBUTE}");
  }}
}}"""
"""A JavaScript function for any browser driver, as in `page.evaluate(RECORD_BOXES)`."""


def record_boxes() -> Any:
    """The `PageMethod` to put last in a request's `playwright_page_methods`."""
    try:
        from scrapy_playwright.page import PageMethod
    except ImportError as error:
        raise ImportError("record_boxes needs: pip install 'scrapy-srv[playwright]'") from error
    return PageMethod("evaluate", RECORD_BOXES)
