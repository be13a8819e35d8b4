"""What axe-core finds on a page, and whether the page scrolls sideways."""

from importlib.resources import files

AXE = files("axe_playwright_python").joinpath("axe.min.js").read_text(encoding="utf-8")

# Streamlit's own widgets are not ours to mend. Our markup is in the components' shadow roots, and our
# colours and labels are everywhere.
_SERIOUS = """async (only) => {
    const anywhere = ["color-contrast", "label", "link-name", "image-alt", "svg-img-alt", "role-img-alt"];
    if (![...document.querySelectorAll("div")].some((node) => node.shadowRoot)) only ??= anywhere;
    const options = { resultTypes: ["violations"], elementRef: true, selectors: false, ...(only && { runOnly: only }) };
    const { violations } = await axe.run(document, options);
    const ours = (node) => node.getRootNode() !== document;
    return violations.filter(({ impact }) => ["serious", "critical"].includes(impact)).flatMap(({ id, nodes }) =>
        nodes.filter(({ element }) => element && (ours(element) || anywhere.includes(id)))
            .map(({ html }) => `${id}: ${html.slice(0, 200)}`));
}"""
_SIDEWAYS = """() => [document.documentElement, document.querySelector(".stMain")]
    .some((area) => area.scrollWidth > area.clientWidth + 1)"""


def faults(page, *, colours_only=False):
    if not page.evaluate("Boolean(window.axe)"):
        page.evaluate(AXE)
    serious = page.evaluate(_SERIOUS, ["color-contrast"] if colours_only else None)
    return serious + ["The page scrolls sideways."] * page.evaluate(_SIDEWAYS)
