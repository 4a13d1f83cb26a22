"""The jobs. Each has its task, its play, and a check of what the app has stored.

A play takes the facts that decide its next step from the app's database, and then checks that a
reply has shown them. All sides take the same turns: one for each page that must be read first.
"""

from benchmarks.suites.jobs.browser import sites
from benchmarks.suites.jobs.browser.players import Look, Step, choose, click, fill, follow, submit

PASSWORD = "c0rrect-horse"


class Forum:
    name = "Forum: find the busiest topic, like it, post about it"
    project = staticmethod(sites.forum)
    task = (
        f"Sign in at {{}} as reader, with the password {PASSWORD}. In the category Travel, find"
        " the topic with the most comments, and like its first one. Then create the topic"
        " 'Busiest trip' in Digest. Its text is what that author spent, such as '100 euros'."
    )

    def play(self, user, site):
        [(title, comments, self.first, opening)] = site.rows("""
            SELECT t.title, t.comment_count, min(c.id), c.comment FROM spirit_topic_topic t
            JOIN spirit_comment_comment c ON c.topic_id = t.id WHERE t.title LIKE 'A week%'
            GROUP BY t.id ORDER BY t.comment_count DESC LIMIT 1""")
        self.spent = opening.partition("spent ")[2].rstrip(".")
        user.open(site.origin)
        user.do(follow("Log in"))
        sign_in = fill("Username", "reader"), fill("Password", PASSWORD), submit("Login")
        user.do(*sign_in, click("All Categories", "link"), follow("Travel"), look=Look.TEXT)
        user.has_seen(comments)
        user.do(follow(title), look=Look.TEXT)
        user.has_seen(self.spent)
        user.do(click("like", "link"), follow("Spirit"), follow("Create Topic"))
        user.do(
            *(fill("Title", "Busiest trip"), choose("Category", "Digest")),
            *(fill("Comment", self.spent), submit("Publish")),
            look=Look.NOTHING,
            about=self.spent,
        )

    def check(self, site):
        assert site.rows("SELECT comment_id FROM spirit_comment_like_commentlike") == [
            (self.first,)
        ]
        assert site.rows("""
            SELECT k.title, c.comment FROM spirit_topic_topic t
            JOIN spirit_category_category k ON k.id = t.category_id
            JOIN spirit_comment_comment c ON c.topic_id = t.id
            WHERE t.title = 'Busiest trip'""") == [("Digest", self.spent)]


class Shop:
    name = "Shop: find the cheapest kettle in stock, and order two"
    project = staticmethod(sites.shop)
    task = (
        "At {}, order two of the cheapest kettle that is in stock under Kitchen, as the guest"
        " guest@example.com. Ship to Ada King, 1 High Street, London, N1 9GU. Tell me the order's"
        " number."
    )

    def play(self, user, site):
        [(self.title, price)] = site.rows("""
            SELECT title, price FROM catalogue_product p
            JOIN partner_stockrecord s ON s.product_id = p.id
            WHERE title LIKE '%kettle' AND num_in_stock ORDER BY price LIMIT 1""")
        user.open(site.origin)
        user.do(follow("Kitchen"), look=Look.TEXT)
        user.has_seen(price)
        user.do(follow(self.title), submit("Add to cart"), submit("View cart"), look=Look.CONTROLS)
        user.do(fill("", "2", "spinbutton"), submit("Update"), follow("Proceed to checkout"))
        user.do(fill("My email address", "guest@example.com"), submit("Continue"))
        user.do(
            *(fill("First name", "Ada"), fill("Last name", "King")),
            *(fill("First line", "1 High Street"), fill("City", "London")),
            *(fill("Post/Zip-code", "N1 9GU"), submit("Continue")),
        )
        user.do(follow("Continue"))
        user.do(submit("Place order"), look=Look.TEXT)
        [(number,)] = site.rows("SELECT number FROM order_order WHERE guest_email != ''")
        user.has_seen(number)
        return f"The order's number is {number}."

    def check(self, site):
        assert site.rows("""
            SELECT l.title, quantity, last_name, postcode FROM order_order o
            JOIN order_line l ON l.order_id = o.id
            JOIN order_shippingaddress a ON a.id = o.shipping_address_id
            WHERE guest_email = 'guest@example.com'""") == [(self.title, 2, "King", "N1 9GU")]


class ShopAdmin:
    name = "Shop's admin: cancel the largest pending order, hide its product"
    project = staticmethod(sites.shop)
    task = (
        f"Sign in at {{}}/dashboard/ as manager@example.com, with the password {PASSWORD}. Of all"
        " Orders under Fulfilment, set the pending one with the highest total to Cancelled. Then"
        " make the product of its first line no longer public."
    )

    def play(self, user, site):
        [(self.number, total, self.product, _)] = site.rows("""
            SELECT number, total_incl_tax, l.title, min(l.id) FROM order_order o
            JOIN order_line l ON l.order_id = o.id WHERE o.status = 'Pending'
            GROUP BY o.id ORDER BY total_incl_tax DESC LIMIT 1""")
        user.open(f"{site.origin}/dashboard/")
        user.do(
            *(fill("Username", "manager@example.com"), fill("Password", PASSWORD)),
            *(submit("Login"), click("Fulfilment"), follow("Orders")),
            look=Look.TEXT,
        )
        user.do(follow("next"), look=Look.TEXT)
        user.has_seen(total)
        back = [follow("previous")] if int(self.number) > 5010 else []
        user.do(*back, follow(self.number), look=Look.CONTROLS)
        status = Step("pick", "combobox", "", "Cancelled", is_last=True)
        product = Step("click", "link", self.product, leaves=True, needs_script=True)
        user.do(status, submit("Change status"), product)
        save = Step("click", "button", "Save", is_last=True, leaves=True)
        user.do(click("Is public", "checkbox"), save, look=Look.NOTHING, about=self.product)

    def check(self, site):
        cancelled = site.rows("SELECT number FROM order_order WHERE status = 'Cancelled'")
        hidden = site.rows("SELECT title FROM catalogue_product WHERE NOT is_public")
        assert (cancelled, hidden) == ([(self.number,)], [(self.product,)])


class Magazine:
    name = "Content manager: rewrite and publish every draft"
    project = staticmethod(sites.magazine)
    text = "The survey is delayed."
    task = (
        f"Sign in at {{}}/admin/ as editor, with the password {PASSWORD}. Under Pages, Home has"
        f" some drafts. Replace the body of each with '{text}', and publish it."
    )

    def play(self, user, site):
        drafts = site.rows("SELECT title FROM wagtailcore_page WHERE NOT live")
        self.drafts = first, *others = [title for (title,) in drafts]
        user.open(f"{site.origin}/admin/")
        sign_in = fill("Username", "editor"), fill("Password", PASSWORD), submit("Sign in")
        pages = Step("click", "button", "Pages", comes_late=True)
        home = Step("click", "link", "Home", leaves=True, comes_late=True, slides_in=True)
        user.do(*sign_in, pages, home, look=Look.ROWS, about="draft")
        user.do(follow(first), look=Look.CONTROLS)
        body = Step("rewrite", "textbox", "", self.text, is_last=True)
        edit = body, click("More actions"), submit("Publish")
        steps = [*edit]
        for title in others:
            steps += [Step("click", "link", title, leaves=True, comes_late=True), *edit]
        user.do(*steps, look=Look.NOTHING, about="draft")

    def check(self, site):
        assert site.rows(f"""
            SELECT title FROM wagtailcore_page JOIN home_homepage ON page_ptr_id = id
            WHERE live AND body LIKE '<p%>{self.text}</p>' AND body NOT LIKE '%subject%'
            ORDER BY id""") == [(title,) for title in self.drafts]


JOBS = Forum, Shop, ShopAdmin, Magazine
