"""A bundle's `manifest.json`, in which each of the server's settings is a field for the user."""

from dataclasses import dataclass
from typing import Any

from handrail_core.redaction import names_a_secret

ENTRY_POINT = "server.py"


@dataclass(frozen=True)
class Setting:
    """One parameter of a server's command, as `describe` prints it, or a secret variable."""

    name: str
    option: str | None = None
    variable: str | None = None
    kind: str = "string"
    choices: tuple[str, ...] = ()
    help: str = ""
    default: str | float | None = None
    required: bool = False
    multiple: bool = False

    @property
    def is_path(self) -> bool:
        """Whether the user picks its value from the disk."""
        return self.kind in ("directory", "file")

    @property
    def is_argument(self) -> bool:
        """Whether it goes on the command line. A variable cannot hold a field's several values."""
        is_several_paths = self.is_path and self.multiple
        return is_several_paths or (self.required and not self.option and not self.variable)

    def as_field(self, *, is_secret: bool) -> dict[str, Any]:
        """Return its entry under `user_config`."""
        title = self.name.replace("_", " ").capitalize()
        description = self.help or f"{title}."
        if self.choices:
            description += f" One of: {', '.join(self.choices)}."
        if self.multiple and not self.is_path:
            description += " Separate several with spaces."
        # A number has no empty value, so one with no default is typed as text.
        kind = "string" if self.kind == "number" and self.default is None else self.kind
        field: dict[str, Any] = {"type": kind, "title": title, "description": description}
        if self.is_path and self.multiple:
            field["multiple"] = True
        if is_secret:
            field["sensitive"] = True
        if self.required or (self.is_path and not self.option):
            return field | {"required": True}
        return field | {"default": self._default()}

    def _default(self) -> Any:
        """Return the field's default. With none at all, the host passes on `${user_config...}`."""
        if self.kind == "boolean":
            return bool(self.default)
        if self.is_path and self.multiple:
            return []
        return "" if self.default is None else self.default


def manifest_for(pyproject: dict[str, Any], settings: list[Setting]) -> dict[str, Any]:
    """Return the manifest of a server that the host installs and runs with uv."""
    project = pyproject["project"]
    secrets = pyproject.get("tool", {}).get("handrail", {}).get("secret-variables", [])
    known = {setting.variable for setting in settings}
    settings = [
        *(Setting(name.lower(), variable=name) for name in secrets if name not in known),
        *(setting for setting in settings if setting.variable or setting.is_argument),
    ]

    function = next(iter(project["scripts"].values()))
    arguments = ["run", "--directory", "${__dirname}", ENTRY_POINT, function]
    variables = {}
    for setting in sorted(settings, key=lambda setting: setting.option is not None):
        value = f"${{user_config.{setting.name}}}"
        if setting.is_argument:
            arguments += [setting.option, value] if setting.option else [value]
        else:
            variables[setting.variable] = value

    authors = project.get("authors") or [{}]
    return {
        "manifest_version": "0.4",
        "name": project["name"],
        "version": project.get("version", "0.0.0"),
        "description": project.get("description", project["name"]),
        "author": {"name": authors[0].get("name", project["name"])},
        "server": {
            "type": "uv",
            "entry_point": ENTRY_POINT,
            "mcp_config": {"command": "uv", "args": arguments, "env": variables},
        },
        "tools_generated": True,
        "user_config": {
            setting.name: setting.as_field(
                is_secret=setting.variable in secrets or names_a_secret(setting.name)
            )
            for setting in settings
        },
    }
