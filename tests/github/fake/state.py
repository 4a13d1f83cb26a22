"""What the fake holds, and the ways in which a test fills it."""

import itertools

from tests.github.fake.git import Git

NOW = "2027-01-02T08:00:00Z"
ME = "octo"
ids = itertools.count(3_000_000_001)  # past 32 bits, as today's are


def user(login):
    return {
        "login": login,
        "id": sum(login.encode()),
        "type": "Bot" if "[bot]" in login else "User",
    }


class Repo:
    def __init__(self, hub, name, private):
        self.hub, self.name, self.private, self.id = hub, name, private, next(ids)
        self.git = Git(hub.folder / str(self.id))
        self.pushers = {ME, "alice", "bob"}
        self.issues, self.pulls, self.runs, self.jobs, self.logs = {}, {}, {}, {}, {}
        self.checks, self.statuses, self.releases, self.annotations = [], [], [], {}
        self.has_merge_queue = self.requires_signatures = False
        self.rules, self.protection, self.stack = [], {}, []
        self.merge_outcomes = [{"status": "enqueued", "details": {"message": "Enqueued."}}]
        self.labels = [{"name": "needs triage", "color": "ededed", "description": None}]
        self.milestones = [{"number": 1, "title": "v1"}, {"number": 2, "title": "Spring 2027"}]
        self.alerts, self.discussions, self.signed = {}, {}, set()
        self.without_patch = set()  # files of a diff that GitHub gives no counts and no patch for

    @property
    def url(self):
        return f"{self.hub.api}/repos/{self.name}"

    def shape(self):
        owner, name = self.name.split("/", 1)
        return {
            "id": self.id,
            "name": name,
            "full_name": self.name,
            "owner": user(owner),
            "private": self.private,
            "default_branch": "main",
            "url": self.url,
            "html_url": f"{self.hub.url}/{self.name}",
        }

    def add_issue(self, title, body=None, by=ME, labels=(), **fields):
        number = len(self.issues) + 1
        self.issues[number] = issue = {
            "id": next(ids),
            "number": number,
            "title": title,
            "body": body,
            "state": "open",
            "user": user(by),
            "labels": [{"name": name} for name in labels],
            "assignees": [],
            "created_at": NOW,
            "updated_at": NOW,
            "url": f"{self.url}/issues/{number}",
            "html_url": f"{self.hub.url}/{self.name}/issues/{number}",
            "_comments": [],
            "_children": [],
            **fields,
        }
        return issue

    def add_comment(self, number, body, by=ME):
        comment = {"id": next(ids), "body": body, "user": user(by), "created_at": NOW}
        comment["html_url"] = f"{self.issues[number]['html_url']}#issuecomment-{comment['id']}"
        self.issues[number]["_comments"].append(comment)
        return comment

    def add_pull(self, title, head, base="main", draft=False, **fields):
        number = self.add_issue(title, pull_request={"merged_at": None}, **fields)["number"]
        self.issues[number]["html_url"] = f"{self.hub.url}/{self.name}/pull/{number}"
        self.pulls[number] = pull = {
            "number": number,
            "node_id": f"PR_{next(ids)}",
            "draft": draft,
            "requested_reviewers": [],
            "_head": head,
            "_base": base,
            "_reviews": [],
            "_comments": [],
            "_resolved": set(),
            "_detail": {"merged": False, "mergeable": True, "mergeable_state": "unstable"},
            "_facts": {"reviewDecision": None, "mergeQueueEntry": None, "baseRef": None},
        }
        return pull

    def head_of(self, number):
        return self.git.find(f"refs/heads/{self.pulls[number]['_head']}")

    def changes(self, *span):
        files = self.git.changes(*span)
        for file in files:
            if file["filename"] in self.without_patch:
                file.pop("patch", None)
                file.update(additions=0, deletions=0, changes=0)
        return files

    def add_review(self, number, state, body="", by=ME):
        review = {"id": next(ids), "state": state, "body": body, "user": user(by)}
        review |= {"node_id": f"PRR_{review['id']}", "commit_id": self.head_of(number)}
        self.pulls[number]["_reviews"].append(review)
        review.update({} if state == "PENDING" else {"submitted_at": NOW})
        return review

    def add_line_comment(self, number, body, path, line=None, by=ME, resolved=False, **fields):
        comment_id = next(ids)
        comment = {
            "id": comment_id,
            "node_id": f"PRRC_{comment_id}",
            "body": body,
            "path": path,
            "user": user(by),
            "diff_hunk": "@@ -1,2 +1,2 @@\n-old line\n+new line",
            "pull_request_url": f"{self.url}/pulls/{number}",
            **({"line": line} if line else {}),
            **fields,
        }
        self.pulls[number]["_comments"].append(comment)
        self.pulls[number]["_resolved"] |= {comment_id} if resolved else set()
        return comment

    def add_run(self, branch, conclusion="failure", workflow=1):
        run_id = next(ids)
        self.runs[run_id] = {
            "id": run_id,
            "name": "CI",
            "workflow_id": workflow,
            "check_suite_id": run_id,
            "path": ".github/workflows/ci.yml",
            "event": "push",
            "actor": user(ME),
            "head_branch": branch,
            "head_sha": self.git.find(f"refs/heads/{branch}"),
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "created_at": NOW,
        }
        return run_id

    def add_job(self, run_id, name, conclusion, log=None, annotations=()):
        """The job's check run gets an id of its own: no document says that the two are equal."""
        job_id, check_id = next(ids), next(ids)
        result = {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
        common = {"name": name, "head_sha": self.runs[run_id]["head_sha"], **result}
        common["html_url"] = f"{self.hub.url}/{self.name}/actions/runs/{run_id}/job/{job_id}"
        steps = [
            {"number": 1, "name": "Set up job", "status": "completed", "conclusion": "success"},
            {"number": 2, "name": f"Run {name}", **result},
        ]
        self.jobs[job_id] = common | {"id": job_id, "run_id": run_id, "steps": steps}
        self.jobs[job_id]["check_run_url"] = f"{self.url}/check-runs/{check_id}"
        self.checks.append(common | {"id": check_id, "check_suite": {"id": run_id}})
        self.annotations[check_id] = list(annotations)
        if log is not None:
            self.logs[job_id] = log
        return job_id
