"""A forum, a shop and a content manager, each started as its own guide says, on SQLite."""

import functools
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.installs import pypi_programs
from benchmarks.suites.browser.apps import serving

SEEDS = Path(__file__).parent / "seeds"
_SHOP_URLS = """
from django.apps import apps
from django.conf.urls.static import static
from django.urls import include
urlpatterns = [
    path("i18n/", include("django.conf.urls.i18n")),
    path("", include(apps.get_app_config("oscar").urls[0])),
    *static("/media/", document_root="media"),
]
"""
_ARTICLE_BODY = """
    from wagtail.fields import RichTextField
    body = RichTextField(blank=True)
    content_panels = [*Page.content_panels, "body"]
"""


@dataclass(frozen=True)
class Project:
    """A Django project, and the `bin` folder of its environment."""

    programs: Path
    folder: Path

    def run(self, program, *args):
        path = os.pathsep.join([str(self.programs), os.environ["PATH"]])
        command = [self.programs / program, *args]
        self.folder.mkdir(exist_ok=True)
        subprocess.run(
            command, cwd=self.folder, env={"PATH": path}, check=True, stdout=subprocess.DEVNULL
        )

    def manage(self, *args):
        self.run("python", "manage.py", *args)

    def append(self, name, text):
        with (self.folder / name).open("a") as file:
            file.write(text)

    def fill(self, seed):
        self.manage("migrate")
        self.manage("shell", "-c", f"import runpy; runpy.run_path({str(SEEDS / seed)!r})")


@dataclass(frozen=True)
class Site:
    origin: str
    folder: Path

    def rows(self, sql):
        with closing(sqlite3.connect(self.folder / "db.sqlite3")) as database:
            return database.execute(sql).fetchall()


@functools.cache
def forum(folder):
    parent = Project(pypi_programs("django-spirit==0.14.3"), folder)
    parent.run("spirit", "startproject", "forum")
    project = Project(parent.programs, folder / "forum")
    project.fill("forum.py")
    return project


@functools.cache
def shop(folder):
    programs = pypi_programs("django-oscar[sorl-thumbnail]==4.2.1", "whoosh==2.7.4")
    project = Project(programs, folder / "shop")
    project.run("django-admin", "startproject", "shop", ".")
    project.append("shop/settings.py", (SEEDS / "shop_settings.py").read_text())
    project.append("shop/urls.py", _SHOP_URLS)
    project.fill("shop.py")
    project.manage("rebuild_index", "--noinput")
    return project


@functools.cache
def magazine(folder):
    project = Project(pypi_programs("wagtail==8.1.1"), folder / "magazine")
    project.run("wagtail", "start", "magazine", ".")
    project.append("home/models.py", _ARTICLE_BODY)
    project.manage("makemigrations")
    project.fill("magazine.py")
    return project


@contextmanager
def serve_copy(project, folder):
    """Serve a fresh copy of a project, so that each side starts from the same data."""

    def command(port):
        shutil.copytree(project.folder, folder, dirs_exist_ok=True)
        return project.programs / "python", "manage.py", "runserver", "--noreload", port

    with serving(folder, command) as origin:
        # Neither the app's imports nor its first thumbnails are timed.
        httpx.get(origin, follow_redirects=True, trust_env=False, timeout=60)
        yield Site(origin, folder)
