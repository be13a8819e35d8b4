"""WCAG AA contrast, worked out from the colours that the browser computes."""

_LOW_CONTRAST = """() => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const painted = (layers) => {
        for (const [colour, opacity] of [["#fff", 1], ...layers]) {
            Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
        }
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
            .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const within = (root) => [...root.querySelectorAll("*")]
        .flatMap((node) => [node, ...(node.shadowRoot ? within(node.shadowRoot) : [])]);
    const found = [];
    for (const node of within(document.body)) {
        const text = [...node.childNodes].filter((child) => child.nodeType === 3).map((child) => child.data).join("");
        const control = node.matches("#desk button, #desk input") && !node.closest("#tools");
        const icon = node.matches('[data-testid="stIconMaterial"]');
        const visible = node.checkVisibility({ opacityProperty: true, visibilityProperty: true });
        if (!(text.trim() || control) || !visible) continue;
        if (node.closest(":disabled, [inert]")) continue;
        const layers = [];
        let opacity = 1;
        for (let one = node; one; one = one.parentElement ?? one.getRootNode().host) {
            layers.unshift([getComputedStyle(one).backgroundColor, 1]);
            opacity *= getComputedStyle(one).opacity;
        }
        const check = (colour, behind, least) => {
            const [back, front] = [painted(behind), painted([...behind, [colour, opacity]])];
            const ratio = Math.max(back / front, front / back);
            if (ratio < least) found.push(`${node.tagName} ${text.trim().slice(0, 30)}: ${ratio.toFixed(2)}`);
        };
        if (text.trim()) check(getComputedStyle(node).color, layers, icon ? 3 : 4.5);
        if (control) check(getComputedStyle(node).borderTopColor, layers.slice(0, -1), 3);
    }
    return found;
}"""


def low_contrast(page):
    """The visible text below 4.5 to 1, and icons and the edges of the card's controls below 3 to 1."""
    return page.evaluate(_LOW_CONTRAST)
