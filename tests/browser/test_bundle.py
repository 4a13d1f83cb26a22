"""The page's modules, as the server joins them and calls them."""

import re
from pathlib import Path

import handrail_browser
from handrail_browser.dom.bundle import page_script

PACKAGE = Path(handrail_browser.__file__).parent


def test_every_import_and_export_is_of_a_form_that_can_be_joined():
    assert re.findall(r"(?m)^(?:import|export|default)\b.*", page_script()) == []


def test_every_imported_name_is_exported_by_a_module_that_ran_earlier():
    exports = {}
    for module in page_script().split('\nmodules["')[1:]:
        for names, file in re.findall(r'const \{([\w\s,]+)\} = modules\["(.+)"\]', module):
            assert set(re.findall(r"\w+", names)) <= exports[file]
        returned = re.search(r"(?m)^return \{(.*)\};", module)[1]
        exports[module.partition('"')[0]] = set(re.findall(r"\w+", returned))
    assert set(exports) == {file.name for file in (PACKAGE / "dom/js").glob("*.js")}


def test_the_server_calls_exactly_the_actions_that_the_page_offers():
    python = "".join(file.read_text("utf-8") for file in PACKAGE.rglob("*.py"))
    called = set(re.findall(r'run_in_page\([^"\n]+, "(\w+)"', python))
    actions = re.search(r"(?s)const ACTIONS = \{(.*?)\n\};", page_script())[1]
    assert called == set(re.findall(r"(?m)^  (\w+)[,:]", actions))
