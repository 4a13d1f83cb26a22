"""Read discussions, and write their comments. GitHub offers them only through GraphQL."""

from typing import Any, Literal

from handrail_core import InvalidInputError, NotFoundError
from handrail_core.errors import suggest
from handrail_core.last_seen import refuse_cut_content
from handrail_github.access import Repo
from handrail_github.operations.replacing import describe_replaced
from handrail_github.records import Listing, Record, without_none

CommentChange = Literal["update", "delete", "mark_answer", "unmark_answer"]

_CHECK_WITH = "get_discussion_comments"

_CATEGORIES = """
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    discussionCategories(first: 100) { nodes { id name description } }
  }
}"""
_DISCUSSIONS = """
query($owner: String!, $name: String!, $first: Int!, $after: String, $category: ID,
      $order: DiscussionOrder!) {
  repository(owner: $owner, name: $name) {
    discussions(first: $first, after: $after, categoryId: $category, orderBy: $order) {
      pageInfo { hasNextPage endCursor }
      nodes { number title closed isAnswered updatedAt author { login } category { name } }
    }
  }
}"""
_DISCUSSION = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    discussion(number: $number) {
      id number title closed isAnswered updatedAt author { login } category { name } url body
      answer { id } comments { totalCount }
    }
  }
}"""
_COMMENTS = """
query($owner: String!, $name: String!, $number: Int!, $first: Int!, $after: String,
      $withReplies: Boolean!) {
  repository(owner: $owner, name: $name) {
    discussion(number: $number) {
      comments(first: $first, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id body createdAt isAnswer author { login }
          replies(first: 100) {
            totalCount
            nodes @include(if: $withReplies) { id body createdAt isAnswer author { login } }
          }
        }
      }
    }
  }
}"""
_COMMENT = """
query($id: ID!) {
  node(id: $id) {
    ... on DiscussionComment {
      body author { login } replyTo { id }
      discussion { number answer { id } repository { nameWithOwner } }
    }
  }
}"""
_ADD = """
mutation($input: AddDiscussionCommentInput!) {
  addDiscussionComment(input: $input) { comment { id url } }
}"""
_CHANGES: dict[CommentChange, str] = {
    "update": """
mutation($id: ID!, $body: String!) {
  updateDiscussionComment(input: {commentId: $id, body: $body}) { clientMutationId }
}""",
    "delete": """
mutation($id: ID!) { deleteDiscussionComment(input: {id: $id}) { clientMutationId } }""",
    "mark_answer": """
mutation($id: ID!) { markDiscussionCommentAsAnswer(input: {id: $id}) { clientMutationId } }""",
    "unmark_answer": """
mutation($id: ID!) { unmarkDiscussionCommentAsAnswer(input: {id: $id}) { clientMutationId } }""",
}


async def list_categories(repo: Repo) -> Listing:
    """Return the categories of a repository's discussions."""
    found = await repo.query(_CATEGORIES)
    return Listing(found.children("discussionCategories.nodes"))


async def list_discussions(
    repo: Repo, category: str | None, order: dict[str, str], size: int, after: str | None
) -> Listing:
    """Return one page of discussions. `category` is a category's name or id."""
    category_id = await _category_id(repo, category) if category else None
    found = await repo.query(
        _DISCUSSIONS, first=size, after=after, category=category_id, order=order
    )
    return await _visible_page(repo, found.child("discussions"))


async def read(repo: Repo, number: int) -> Record:
    """Return a discussion. Raise DeniedError if lockdown hides it."""
    discussion = await _read_discussion(repo, number)
    await repo.check_author(discussion)
    return discussion


async def read_comments(
    repo: Repo, number: int, size: int, after: str | None, *, with_replies: bool
) -> Listing:
    """Return one page of comments. Each reply follows its comment, and has `is_reply` set."""
    found = await repo.query(
        _COMMENTS, number=number, first=size, after=after, withReplies=with_replies
    )
    page = found.child("discussion.comments")
    comments = []
    for comment in page.children("nodes"):
        replies = [Record(reply, is_reply=True) for reply in comment.children("replies.nodes")]
        unread_replies = comment.number("replies.totalCount") - len(replies)
        comments += [Record(comment, unread_replies=unread_replies), *replies]
    return await _visible_page(repo, Record(page, nodes=comments))


async def add_comment(repo: Repo, number: int, body: str, reply_to: str | None) -> Record:
    """Comment on a discussion, or reply to one of its comments. Return the new comment."""
    discussion = await _read_discussion(repo, number)
    if reply_to:
        parent = await _read_comment(repo, reply_to)
        if parent.number("discussion.number") != number:
            raise NotFoundError(f"that comment is not in discussion {number}.")
        reply_to = parent.text("replyTo.id") or reply_to  # A reply cannot have replies of its own.
    comment = without_none(discussionId=discussion.text("id"), body=body, replyToId=reply_to)
    answer = await repo.api.mutate(_ADD, input=comment, check_with=_CHECK_WITH)
    return answer.child("addDiscussionComment.comment")


async def change_comment(
    repo: Repo, comment_id: str, change: CommentChange, body: str
) -> list[str]:
    """Change or delete a comment, and return notes about what that replaced."""
    refuse_cut_content(body)
    before = await _read_comment(repo, comment_id)
    variables: dict[str, Any] = {"body": body} if change == "update" else {}
    await repo.api.mutate(_CHANGES[change], id=comment_id, check_with=_CHECK_WITH, **variables)

    if change in ("update", "delete"):
        return await describe_replaced(repo, before, Record(variables))
    old_answer = before.text("discussion.answer.id")
    if change == "mark_answer" and old_answer not in ("", comment_id):
        return [f"The answer was {old_answer}."]
    return []


async def _read_discussion(repo: Repo, number: int) -> Record:
    """Return a discussion, whoever wrote it."""
    found = await repo.query(_DISCUSSION, number=number)
    return found.child("discussion")


async def _read_comment(repo: Repo, comment_id: str) -> Record:
    """Return a comment, provided that it is in this repository.

    A mutation names no repository, so an unchecked id would be a way around every guard.
    """
    details = await repo.details()
    data = await repo.api.query(_COMMENT, id=comment_id)
    comment = data.child("node")
    if comment.text("discussion.repository.nameWithOwner") != details.repository:
        raise NotFoundError(
            f"{repo.full_name} has no discussion comment with that id.", f"See {_CHECK_WITH}."
        )
    repo.github.record_read(repo.full_name)
    return Record(comment, user=comment.get("author"))  # REST's name for the field.


async def _category_id(repo: Repo, category: str) -> str:
    """Return the id of the category that has this name or id."""
    categories = (await list_categories(repo)).items
    for each in categories:
        if category == each.text("id") or category.lower() == each.text("name").lower():
            return each.text("id")
    names = [each.text("name") for each in categories]
    raise InvalidInputError(f"there is no category {category[:80]!r}.", suggest(category, names))


async def _visible_page(repo: Repo, page: Record) -> Listing:
    """Return a page of GraphQL's as a listing, without what lockdown hides."""
    listing = Listing(page.children("nodes"))
    if page.value("pageInfo.hasNextPage"):
        listing.next_arguments = {"after": f'"{page.text("pageInfo.endCursor")}"'}
    return await repo.github.keep_trusted(listing, repo)
