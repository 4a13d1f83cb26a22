"""Forty-eight products and 30 orders, for Oscar."""

import random
from decimal import Decimal

from django.contrib.auth.models import User
from oscar.apps.address.models import Country
from oscar.apps.basket.models import Basket
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.partner.strategy import Default
from oscar.test.factories import create_order, create_product

GOODS = {"Kitchen": ("kettle", "pan"), "Garden": ("spade", "hose"), "Office": ("lamp", "chair")}
MAKES = "Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Rowan"

chance = random.Random(1)
Country.objects.create(iso_3166_1_a2="GB", printable_name="UK", is_shipping_country=True)
User.objects.create_superuser("manager", "manager@example.com", "c0rrect-horse")
in_stock = []
for department, goods in GOODS.items():
    category = create_from_breadcrumbs(department)
    for title in (f"{make} {good}" for good in goods for make in MAKES):
        stock = chance.choice([0, 20, 35, 50])
        product = create_product(
            upc=str(chance.randrange(10**7, 10**8)),
            title=title,
            description=f"The {title} is made to last, and comes with a guarantee of two years.",
            product_class="Goods",
            partner_name="Warehouse",
            price=Decimal(chance.randrange(900, 9000)) / 100,
            num_in_stock=stock,
        )
        product.categories.add(category)
        in_stock += [product] if stock else []

customers = [User.objects.create_user(f"buyer{n}", f"buyer{n}@example.com") for n in range(8)]
for number in range(5001, 5031):
    basket = Basket.objects.create()
    basket.strategy = Default()
    for product in chance.sample(in_stock, 2):
        basket.add_product(product, chance.randint(1, 3))
    status = chance.choice(["Pending", "Shipped", "Shipped"])
    create_order(number, basket, chance.choice(customers), status=status)
