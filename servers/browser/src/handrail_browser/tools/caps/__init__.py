"""The tools that `--caps` adds, under Playwright MCP's names. Each module is one capability."""

from handrail_browser.tools.caps import devtools, network, pdf, storage, testing, vision

CAPABILITIES = {
    "vision": vision.register,
    "pdf": pdf.register,
    "storage": storage.register,
    "network": network.register,
    "testing": testing.register,
    "devtools": devtools.register,
}
