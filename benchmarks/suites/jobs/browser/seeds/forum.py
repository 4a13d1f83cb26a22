"""Four categories with 48 topics, for Spirit."""

import random

from django.contrib.auth.models import User
from spirit.category.models import Category
from spirit.comment.models import Comment
from spirit.topic.models import Topic

PLACES = "Lisbon Oslo Krakow Naples Ghent Riga Porto Split Lyon Graz Bilbao Tartu".split()  # noqa: SIM905
TITLES = {
    "Travel": "A week in {} on a small budget",
    "Food": "Where to eat in {}",
    "Housing": "Renting a room in {}",
    "Digest": "Notes from the {} meetup",
}
REPLIES = (
    "I went last spring, and the trains were the best part of it.",
    "Book early. Prices double once the summer starts.",
    "The old town is small enough to see on foot in a day.",
    "Thank you for writing this up, it saved me a lot of searching.",
)

chance = random.Random(1)
User.objects.create_user("reader", "reader@example.com", "c0rrect-horse")
members = [User.objects.create_user(f"member{n}", f"member{n}@example.com") for n in range(9)]
for name, title in TITLES.items():
    category = Category.objects.create(title=name)
    for place, replies in zip(PLACES, chance.sample(range(12), 12), strict=True):
        topic = Topic.objects.create(
            category=category,
            title=title.format(place),
            user=chance.choice(members),
            comment_count=replies + 1,
        )
        opening = f"I am back from {place}. In all I spent {chance.randrange(300, 900)} euros."
        for text in (opening, *chance.choices(REPLIES, k=replies)):
            author = topic.user if text == opening else chance.choice(members)
            Comment.objects.create(topic=topic, user=author, comment=text, comment_html=text)
