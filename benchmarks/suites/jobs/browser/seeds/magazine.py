"""Thirty articles, of which three are drafts, for Wagtail."""

from django.contrib.auth.models import User
from home.models import HomePage

SUBJECTS = "Bridges", "Canals", "Harbours", "Markets", "Railways", "Towers"
REGIONS = "north", "south", "east", "west", "coast"
DRAFTS = "Canals of the east", "Markets of the coast", "Towers of the north"

editor = User.objects.create_superuser("editor", "editor@example.com", "c0rrect-horse")
home = HomePage.objects.get()
for title in (f"{subject} of the {region}" for subject in SUBJECTS for region in REGIONS):
    body = f"<p>{title} were the subject of this year's survey.</p>"
    article = home.add_child(instance=HomePage(title=title, body=body, live=title not in DRAFTS))
    revision = article.save_revision()
    if article.live:
        revision.publish()
