"""Read, answer and resolve the review threads of a pull request.

The comments come from REST. Only GraphQL knows whether a thread is resolved, and can change that.
Our tools identify a thread by the id of its first comment.
"""

from dataclasses import dataclass, field

from handrail_core import NotFoundError
from handrail_github.access import Repo
from handrail_github.async_helpers import note_if_failed, run_together
from handrail_github.records import Record

_CHECK_WITH = "pull_request_read (get_review_comments)"
_THREAD_STATES = """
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


@dataclass
class Thread:
    """A review comment and its replies."""

    first_comment: Record
    """The comment that gives the thread its id and place. Lockdown may hide its text."""
    state: Record
    """What GraphQL says about the thread. It is empty if that could not be read."""
    comments: list[Record] = field(default_factory=list)
    """The comments that may be shown, oldest first."""

    @property
    def is_resolved(self) -> bool:
        """Whether the thread is known to be resolved."""
        return bool(self.state.get("isResolved"))

    @property
    def is_only_by_bots(self) -> bool:
        """Whether no person has written in the thread."""
        return all(comment.is_by_bot for comment in self.comments)


@dataclass
class Threads:
    """A pull request's threads, with the unresolved ones first, and people's before bots'."""

    items: list[Thread]
    notes: list[str]


async def read_threads(repo: Repo, number: int) -> Threads:
    """Return all the threads of a pull request that have a comment which may be shown."""
    notes: list[str] = []
    comments, states = await run_together(
        repo.get_all(f"/pulls/{number}/comments"),
        note_if_failed(_read_states(repo, number), notes, "Which threads are resolved is unknown"),
    )
    if not comments.items:
        return Threads([], [])
    trusted = await repo.github.keep_trusted(comments, repo)
    threads = _group_into_threads(comments.items, trusted.items, states or [])
    threads.sort(key=lambda thread: (thread.is_resolved, thread.is_only_by_bots))
    return Threads(threads, notes + trusted.notes)


async def set_resolved(repo: Repo, number: int, thread_id: str, *, resolved: bool) -> None:
    """Resolve or unresolve a thread, given its GraphQL id or the id of any of its comments.

    The thread must belong to this pull request. The mutation names no repository, so an unchecked
    id would be a way around every guard.
    """
    comments, states = await run_together(
        repo.get_all(f"/pulls/{number}/comments"), _read_states(repo, number)
    )
    for thread in _group_into_threads(comments.items, comments.items, states):
        graphql_id = thread.state.text("id")
        comment_ids = [comment.text("id") for comment in thread.comments]
        if graphql_id and thread_id in (graphql_id, *comment_ids):
            document = _RESOLVE if resolved else _UNRESOLVE
            await repo.api.mutate(document, threadId=graphql_id, check_with=_CHECK_WITH)
            return
    raise NotFoundError(f"#{number} has no thread {thread_id[:80]!r}.", f"See {_CHECK_WITH}.")


async def add_reply(repo: Repo, comment_id: int, number: int | None, body: str) -> Record:
    """Reply in the thread of a comment. If `number` is given, check that it is the right pull."""
    comment = await repo.get(f"/pulls/comments/{comment_id}")
    actual_number = comment.text("pull_request_url").split("/")[-1] or str(number)
    if number and str(number) != actual_number:
        raise NotFoundError(f"comment {comment_id} belongs to #{actual_number}, not to #{number}.")
    # GitHub accepts a reply only to a thread's first comment.
    first_id = comment.number("in_reply_to_id") or comment_id
    path = f"/pulls/{actual_number}/comments/{first_id}/replies"
    return await repo.write("POST", path, {"body": body}, check_with=_CHECK_WITH)


async def _read_states(repo: Repo, number: int) -> list[Record]:
    """Return GraphQL's record of every thread, which says whether it is resolved or outdated."""
    states: list[Record] = []
    cursor = None
    while True:
        found = await repo.query(_THREAD_STATES, number=number, after=cursor)
        page = found.child("pullRequest.reviewThreads")
        states += page.children("nodes")
        if not page.value("pageInfo.hasNextPage"):
            return states
        cursor = page.text("pageInfo.endCursor")


def _group_into_threads(
    comments: list[Record], visible_comments: list[Record], states: list[Record]
) -> list[Thread]:
    """Group REST's flat list of comments into threads. Drop threads with no visible comment."""
    state_by_comment_id = _index_by_first_comment(states)
    visible_ids = {comment.text("id") for comment in visible_comments}
    threads: list[Thread] = []
    thread_by_comment_id: dict[str, Thread] = {}
    for comment in sorted(comments, key=lambda comment: comment.number("id")):
        comment_id = comment.text("id")
        parent_id = comment.text("in_reply_to_id")
        thread = thread_by_comment_id.get(parent_id)
        if thread is None:
            node_id = comment.text("node_id")
            state = state_by_comment_id.get(comment_id) or state_by_comment_id.get(node_id)
            thread = Thread(comment, state or Record())
            threads.append(thread)
        thread_by_comment_id[comment_id] = thread
        if parent_id:  # This keeps replies together even if their parent has been deleted.
            thread_by_comment_id[parent_id] = thread
        if comment_id in visible_ids:
            thread.comments.append(comment)
    return [thread for thread in threads if thread.comments]


def _index_by_first_comment(states: list[Record]) -> dict[str, Record]:
    """Index the thread states by their first comment, under both its REST and GraphQL ids."""
    index = {}
    for state in states:
        for comment in state.children("comments.nodes")[:1]:
            for comment_id in (comment.text("id"), comment.text("fullDatabaseId")):
                if comment_id:
                    index[comment_id] = state
    return index
