"""Gitea, JupyterLab and Streamlit, each worked end to end by the refs in our replies alone.

Each job is judged by what the app stored. It returns every reply that it was sent.
"""

import json
import os
import re
import subprocess
from contextlib import contextmanager

import httpx

from benchmarks.installs import conda, pypi_programs
from tests.browser.driving import ref
from tests.support.processes import accepts, free_port, wait_until

CODE = "def area(side):\n    return side * side\n\nprint(area(7))"
_GITEA_SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""
_STREAMLIT_APP = """
import datetime, json, pathlib, time
import streamlit as st

st.title("Order")
state = {
    "name": st.text_input("Name"),
    "count": st.slider("Count", 0, 10, 3),
    "city": st.selectbox("City", ["Cairo", "Lima", "Oslo"]),
    "extras": st.multiselect("Extras", ["Tea", "Rice", "Salt"]),
    "day": str(st.date_input("Day", datetime.date(2024, 1, 1))),
    "gift": st.toggle("Gift"),
}
if st.button("Send"):
    time.sleep(0.2)
    pathlib.Path("order.json").write_text(json.dumps(state))
    st.success(f"Sent {state['count']} to {state['city']}")
"""


def install():
    """Return the folders with the programs."""
    return conda("gitea=1.25.5"), pypi_programs("jupyterlab==4.7.0", "streamlit==1.69.0")


@contextmanager
def serving(folder, command):
    """Run a program, whose `command` is made for a port, and yield its origin."""
    folder.mkdir()
    port = free_port()
    words = [str(word) for word in command(port)]
    path = os.pathsep.join([os.path.dirname(words[0]), os.environ["PATH"]])  # noqa: PTH120
    environment = {"HOME": str(folder), "PATH": path, "USER": os.environ.get("USER", "root")}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, cwd=folder, env=environment, **quiet) as process:
        try:
            wait_until(lambda: accepts(port), f"{words[0]} listens")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def gitea(folder):
    def command(port):
        (folder / "app.ini").write_text(_GITEA_SETTINGS.format(port=port))
        return install()[0] / "gitea", "web", "--config", folder / "app.ini", "--work-path", folder

    return serving(folder, command)


def jupyterlab(folder):
    flags = (
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--IdentityProvider.token=benchmark"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    )
    return serving(folder, lambda port: (install()[1] / "jupyter-lab", *flags, f"--port={port}"))


def streamlit(folder):
    def command(port):
        (folder / "app.py").write_text(_STREAMLIT_APP)
        flags = "--server.address=127.0.0.1", "--server.headless=true", f"--server.port={port}"
        return install()[1] / "streamlit", "run", "app.py", *flags, "--browser.gatherUsageStats=0"

    return serving(folder, command)


def _fill(browser, page, values):
    fields = [{"target": ref(page, words), "value": value} for words, value in values.items()]
    return browser.call("browser_fill_form", fields=fields)


def _type(browser, page, words, text):
    return browser.call("browser_type", target=ref(page, words), text=text)


def edit_in_gitea(browser, folder):
    """Register, make a repository with a licence, and commit a file from the code editor."""
    with gitea(folder) as origin:
        seen = [browser.go(origin)]
        seen.append(browser.click(ref(seen[-1], "Register")))
        account = {"Username": "ada", "Email": "ada@example.com"}
        passwords = {"required: Password": "c0rrect-horse", "Confirm": "c0rrect-horse"}
        seen.append(_fill(browser, seen[1], account | passwords))
        seen.append(browser.click(ref(seen[1], "Register Account")))
        seen.append(form := browser.click(ref(seen[-1], "New Repository")))
        seen.append(_fill(browser, form, {"Repository Name": "shapes", "Initialize": "true"}))
        licences = re.search(r"License \[(e\d+)", form)[1]
        seen.append(browser.call("browser_select_option", target=licences, values=["MIT"]))
        seen.append(browser.click(ref(form, "button: Create Repository")))
        seen.append(editor := browser.click(ref(seen[-1], "Edit File")))
        seen.append(_type(browser, editor, "Editor content", CODE))
        seen.append(browser.click(ref(editor, "Commit Changes")))
        files = f"{origin}/ada/shapes/raw/branch/main"
        assert httpx.get(f"{files}/README.md", trust_env=False).text == CODE
        assert httpx.get(f"{files}/LICENSE", trust_env=False).text.startswith("MIT License")
    return seen


def run_in_jupyterlab(browser, folder):
    """Make a notebook, run a cell, read its output, and save it under a name."""
    with jupyterlab(folder) as origin:
        seen = [browser.go(f"{origin}/lab?token=benchmark")]
        seen.append(browser.click(ref(seen[-1], "button: Python 3")))
        seen.append(browser.call("browser_wait_for", text="Idle", time=30))
        seen.append(_type(browser, "\n".join(seen[1:]), "textbox", CODE))
        seen.append(browser.call("browser_press_key", key="Shift+Enter"))
        seen.append(browser.call("browser_wait_for", text="49"))
        seen.append(dialog := browser.call("browser_press_key", key="ControlOrMeta+s"))
        seen.append(_type(browser, dialog, "File name", "area.ipynb"))
        seen.append(browser.click(ref(dialog, "Rename and Save")))
        cell = json.loads((folder / "area.ipynb").read_text())["cells"][0]
        assert ("".join(cell["source"]), cell["outputs"][0]["text"]) == (CODE, ["49\n"])
    return seen


def order_in_streamlit(browser, folder):
    """Fill in six kinds of widget in one call, and send them."""
    with streamlit(folder) as origin:
        page = browser.go(origin)
        values = {"textbox: Name": "Ada", "slider": "7", "City": "Lima", "Extras": "Rice"}
        seen = [page, _fill(browser, page, values | {"year": "2024/12/25", "Gift": "true"})]
        seen.append(browser.click(ref(page, "Send")))
        stored = json.loads((folder / "order.json").read_text())
        assert list(stored.values()) == ["Ada", 7, "Lima", ["Rice"], "2024-12-25", True]
        assert "Sent 7 to Lima" in seen[-1]
    return seen


JOBS = {
    "Gitea: register, make a repository, commit from its editor": edit_in_gitea,
    "JupyterLab: make a notebook, run a cell, save it": run_in_jupyterlab,
    "Streamlit: fill in six widgets, and send them": order_in_streamlit,
}
