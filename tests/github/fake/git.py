"""A bare repository, worked through git's own commands."""

import os
import subprocess

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Octo" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "octo@example.com" for who in ("AUTHOR", "COMMITTER")},
}
STATUSES = {"A": "added", "D": "removed", "M": "modified", "T": "changed"}


class Git:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.run("init", "-q", "--bare", "--template=", "-b", "main")

    def run(self, *words, data=b""):
        done = subprocess.run(
            ["git", *words],
            cwd=self.folder,
            input=data,
            env=ENVIRONMENT,
            capture_output=True,
            check=True,
        )
        return done.stdout

    def text(self, *words, data=b""):
        return self.run(*words, data=data).decode(errors="replace").strip()

    def find(self, name):
        try:
            return self.text("rev-parse", "--verify", "-q", "--end-of-options", name)
        except (subprocess.CalledProcessError, ValueError):
            return None

    def refs(self, kind):
        listed = self.text("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", kind)
        return dict(line.split() for line in listed.splitlines())

    def read(self, name):
        return self.run("cat-file", "blob", name)

    def blob(self, data):
        return self.text("hash-object", "-w", "--stdin", data=data)

    def entries(self, tree, *flags):
        found = []
        for row in self.run("ls-tree", "-z", "-l", *flags, tree).decode().split("\0")[:-1]:
            about, _, path = row.partition("\t")
            mode, kind, sha, size = about.split()
            entry = {"path": path, "mode": mode, "type": kind, "sha": sha}
            found.append(entry | ({"size": int(size)} if kind == "blob" else {}))
        return found

    def tree(self, base, entries):
        """`entries` are (mode, sha, path), where no sha deletes."""
        self.run("read-tree", base or "--empty")
        rows = (f"{mode if sha else 0} {sha or '0' * 40}\t{path}\0" for mode, sha, path in entries)
        self.run("update-index", "-z", "--index-info", data="".join(rows).encode())
        return self.text("write-tree")

    def commit_tree(self, tree, parents, message):
        flags = [word for parent in parents for word in ("-p", parent)]
        return self.text("commit-tree", tree, *flags, data=message.encode())

    def commit(self, branch, files, message="Change", start="main"):
        """`files` maps a path to its content, to (mode, content), or to None."""
        parent = self.find(f"refs/heads/{branch}") or self.find(f"refs/heads/{start}")
        blobs, entries = {None: None}, []
        for path, value in files.items():
            mode, content = value if isinstance(value, tuple) else ("100644", value)
            if content not in blobs:
                blobs[content] = self.blob(
                    content.encode() if isinstance(content, str) else content
                )
            entries.append((mode, blobs[content], path))
        sha = self.commit_tree(self.tree(parent, entries), [parent] if parent else [], message)
        self.run("update-ref", f"refs/heads/{branch}", sha)
        return sha

    def is_ancestor(self, old, new):
        return self.text("merge-base", old, new) == old

    def changes(self, *span):
        """The files of a diff, as GitHub lists them."""
        command = ("diff-tree", "-r", "--root", "--no-commit-id", *span)
        named = self.text(*command, "--name-status", "-z").split("\0")
        patches = ("\n" + self.text(*command, "-p")).split("\ndiff --git ")[1:]
        files = []
        for status, name, whole in zip(named[::2], named[1::2], patches, strict=False):
            patch = whole[whole.find("\n@@") + 1 :] if "\n@@" in whole else ""
            added, deleted = patch.count("\n+"), patch.count("\n-")
            file = {"filename": name, "status": STATUSES[status], "changes": added + deleted}
            file |= {"additions": added, "deletions": deleted}
            files.append(file | ({"patch": patch} if patch else {}))
        return files
