"""An ACP agent whose task names how it ends, for the endings that a real one seldom has."""

import json
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def say(message_id, text):
    chunk = {"content": {"type": "text", "text": text}, "messageId": message_id}
    update = {"sessionUpdate": "agent_message_chunk"} | chunk
    send(method="session/update", params={"sessionId": "only", "update": update})


for line in sys.stdin:
    request = json.loads(line)
    if request.get("method") == "initialize":
        send(id=request["id"], result={"protocolVersion": 1})
    elif request.get("method") == "session/new":
        send(id=request["id"], result={"sessionId": "only"})
    elif request.get("method") == "session/prompt":
        say("first", "Looking.")
        say("second", "Half ")
        say("second", "done.")
        ending = request["params"]["prompt"][0]["text"]
        if ending == "crash":
            sys.exit("Out of cheese.")
        elif ending == "ask":
            kinds = ["allow_once", "reject_once"]
            options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
            call = {"toolCallId": "one", "title": "Delete the folder"}
            asking = {"sessionId": "only", "toolCall": call, "options": options}
            send(id="asking", method="session/request_permission", params=asking)
            say("third", json.loads(next(sys.stdin))["result"]["outcome"]["optionId"])
            send(id=request["id"], result={"stopReason": "end_turn"})
        elif ending.startswith("wait"):
            print("held", file=sys.stderr, flush=True)
            assert json.loads(next(sys.stdin))["method"] == "session/cancel"
            send(id=request["id"], result={"stopReason": "cancelled"})
        elif ending == "error":
            send(id=request["id"], error={"code": -32000, "message": "Authentication required"})
        else:
            send(id=request["id"], result={"stopReason": ending})
