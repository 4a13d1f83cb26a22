"""Each task opens a page, looks, acts and sees the result. It returns all that it was sent."""

from benchmarks.suites.browser import pages

FIELDS = [
    ("#exampleInputEmail1", "textbox", "ada@example.com"),
    ("#exampleInputPassword1", "textbox", "c0rrect-horse"),
    ("input.input-lg", "textbox", "Ada Lovelace"),
    ("input[placeholder='Default input']", "textbox", "12 St James's Square"),
    ("input[placeholder=Username]", "textbox", "ada1815"),
    ("#inputEmail3", "textbox", "countess@example.com"),
    ("#inputSuccess", "textbox", "Analytical Engine"),
    ("textarea:enabled", "textbox", "Notes on the engine"),
    ("#optionsRadios2", "radio", "true"),
    ("select:enabled:not([multiple])", "combobox", "option 3"),
]
TODOS = "Buy milk", "Walk the dog", "Write the report"


def form(browser, site):
    seen = browser.open(f"{site.origin}/{pages.FORM}")
    result = browser.fill(FIELDS) + browser.result(text=False)
    for target, kind, value in FIELDS:
        assert kind == "radio" or "Password" in target or value in result, (browser.name, value)
    return seen + result


def todo(browser, site):
    seen = browser.open(f"{site.origin}/{pages.TODO}")
    result = "".join(browser.enter("#new-todo", text) for text in TODOS)
    result += browser.result(text=True)  # to learn which checkbox is whose
    ticked = browser.click("#todo-list li:nth-child(2) .toggle") + browser.result(text=True)
    assert all(text in result for text in TODOS), browser.name
    assert "checked" in ticked, browser.name
    assert "Clear completed (1)" in ticked, browser.name
    browser.evaluate("() => localStorage.clear()")
    return seen + result + ticked


def table(browser, site):
    seen = browser.read(f"{site.origin}/{pages.TABLE}")
    seen += browser.reveal("#example2_next a")
    result = browser.click("#example2_next a") + browser.result(text=True)
    assert "Netscape Navigator 9" in seen, browser.name
    assert "Showing 11 to 20 of 57" in result, browser.name
    assert "Seamonkey 1.1" in result, browser.name
    return seen + result
