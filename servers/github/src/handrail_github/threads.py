"""Review threads. The id of a thread is that of its first comment, for every purpose.

REST has the comments. Only GraphQL knows whether a thread is resolved, and can change that.
"""

from dataclasses import dataclass, field

from handrail_core import NotFoundError
from handrail_github.api import or_note, together
from handrail_github.github import Repo
from handrail_github.records import Record

_STATES = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved isOutdated comments(first: 1) { nodes { id fullDatabaseId } } }
      }
    }
  }
}"""
_RESOLVE = """
mutation($threadId: ID!) {
  resolveReviewThread(input: {threadId: $threadId}) { thread { id isResolved } }
}"""
_UNRESOLVE = """
mutation($threadId: ID!) {
  unresolveReviewThread(input: {threadId: $threadId}) { thread { id isResolved } }
}"""
VERIFY = "pull_request_read (get_review_comments)"


@dataclass
class Thread:
    """`first` gives the place. `comments` are those that may be shown."""

    first: Record
    state: Record
    comments: list[Record] = field(default_factory=list)

    @property
    def is_resolved(self) -> bool:
        return bool(self.state.get("isResolved"))


@dataclass
class Threads:
    """A pull request's threads, the unresolved first."""

    items: list[Thread]
    notes: list[str]


async def read_threads(repo: Repo, number: int) -> Threads:
    notes: list[str] = []
    comments, states = await together(
        repo.everything(f"/pulls/{number}/comments"),
        or_note(_states(repo, number), notes, "Which threads are resolved is unknown"),
    )
    shown = await repo.github.screen(comments, repo)
    if not comments.items:
        return Threads([], [])
    threads = _group(comments.items, shown.items, states or [])
    return Threads(sorted(threads, key=lambda each: each.is_resolved), notes + shown.notes)


def _group(comments: list[Record], shown: list[Record], states: list[Record]) -> list[Thread]:
    by_first = {key: state for state in states for key in _first_comment(state)}
    visible = {comment.text("id") for comment in shown}
    threads: list[Thread] = []
    thread_of: dict[str, Thread] = {}
    for comment in sorted(comments, key=lambda each: each.number("id")):
        own, parent = comment.text("id"), comment.text("in_reply_to_id")
        if not (thread := thread_of.get(parent)):
            state = by_first.get(own) or by_first.get(comment.text("node_id")) or Record()
            threads.append(thread := Thread(comment, state))
        # Replies stay together even if the comment that they answer has been deleted.
        thread_of[own] = thread_of[parent or own] = thread
        if own in visible:
            thread.comments.append(comment)
    return [thread for thread in threads if thread.comments]


def _first_comment(state: Record) -> list[str]:
    """Its ids in both APIs."""
    ids = (state.names("comments.nodes", name) for name in ("id", "fullDatabaseId"))
    return [each for found in ids for each in found[:1] if each]


async def _states(repo: Repo, number: int) -> list[Record]:
    states: list[Record] = []
    after = None
    while True:
        data = await repo.api.query(
            _STATES, owner=repo.owner, name=repo.name, number=number, after=after
        )
        found = data.child("repository.pullRequest.reviewThreads")
        states += found.children("nodes")
        if not found.at("pageInfo.hasNextPage"):
            return states
        after = found.text("pageInfo.endCursor")


async def set_resolved(repo: Repo, number: int, thread_id: str, *, resolved: bool) -> None:
    """Takes any comment's id or GraphQL's own, but only of a thread of this pull request.

    The mutation names no repository, so an unchecked id would be a way round every guard.
    """
    comments, states = await together(
        repo.everything(f"/pulls/{number}/comments"), _states(repo, number)
    )
    for thread in _group(comments.items, comments.items, states):
        node = thread.state.text("id")
        if node and thread_id in (node, *(comment.text("id") for comment in thread.comments)):
            await repo.api.mutate(
                _RESOLVE if resolved else _UNRESOLVE, threadId=node, verify=VERIFY
            )
            return
    raise NotFoundError(f"#{number} has no thread {thread_id[:80]!r}.", f"See {VERIFY}.")


async def reply(repo: Repo, comment_id: int, number: int | None, body: str) -> Record:
    """GitHub takes a reply only to a thread's first comment."""
    comment = await repo.get(f"/pulls/comments/{comment_id}")
    first = comment.number("in_reply_to_id") or comment_id
    pull = comment.text("pull_request_url").rpartition("/")[2] or number
    if number and str(number) != str(pull):
        raise NotFoundError(f"comment {comment_id} belongs to #{pull}, not to #{number}.")
    path = f"/pulls/{pull}/comments/{first}/replies"
    return await repo.write("POST", path, {"body": body}, verify=VERIFY)
