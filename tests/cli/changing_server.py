"""A server that is not ours and uses no SDK. Its tools come from a file, and it logs what it gets.

The folder that is its first argument holds `tools`, `log`, and perhaps `broken`.
"""

import json
import os
import sys
from pathlib import Path

folder = Path(sys.argv[1])


def log(text):
    with (folder / "log").open("a") as file:
        file.write(f"{text}\n")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def result_of(method, params):
    names = (folder / "tools").read_text().split() + os.environ.get("MORE_TOOLS", "").split()
    match method:
        case "initialize":
            about = {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
            return about | {"serverInfo": {"name": "changing", "version": "1"}}
        case "tools/list":
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
            return {"tools": tools} | ({"nextCursor": "more"} if "paged" in names else {})
        case "resources/list":
            return {"resources": [{"name": name, "uri": f"table://{name}"} for name in names]}
        case "tools/call" if params["name"] == "exit":
            sys.exit(7)
        case "tools/call":
            if params["name"] == "grow":
                send(method="notifications/tools/list_changed")
            text = params["arguments"].get("text") or os.environ.get("SOME_TOKEN", "called")
            return {"content": [{"type": "text", "text": text}]}
    return None


log("started")
if (folder / "broken").exists():
    sys.exit(f"The database is gone, and the token is {os.environ.get('SOME_TOKEN')}.")
for line in sys.stdin:
    request = json.loads(line)
    log(request["method"])
    if "id" in request and (result := result_of(request["method"], request.get("params"))):
        send(id=request["id"], result=result)
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "No such method"})
