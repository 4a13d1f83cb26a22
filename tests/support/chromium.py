import shutil


def chromium():
    """Playwright's launch options for a browser that looks nothing up: the system's, or its own."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return {
        "executable_path": next(found, None),
        "args": ["--host-resolver-rules=MAP * ~NOTFOUND"],
    }
