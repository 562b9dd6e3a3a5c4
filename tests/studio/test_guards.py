"""Each guard, tried against a real studio on a scratch folder."""

import asyncio
import sys
from urllib.parse import urlencode

import psutil
import pytest
from support import SAMPLES, makes_links

CLAP = min((SAMPLES / "clap").glob("*.wav"))
HANDSHAKE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec_WebSocket_Version": "13",
    "Sec_WebSocket_Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


def upload(client, label, name, body=None, **headers):
    query = urlencode({"label": label, "name": name})
    return client.send("POST", f"examples?{query}", body or CLAP.read_bytes(), **headers)


@pytest.mark.skipif(sys.platform == "win32", reason="under Wine, psutil finds no sockets")
def test_it_listens_on_loopback_only(client):
    family = [client.running.process, *client.running.process.children(recursive=True)]
    sockets = [each for process in family for each in process.net_connections("tcp")]
    listening = [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", client.port)]


@pytest.mark.parametrize("path", ["", "page/main.js", "plotly.js", "model", "socket"])
def test_everything_needs_the_token(client, path):
    assert len(client.prefix) > 32
    for prefix in ("/", "/wrong/", client.prefix[:-2] + "/", "/%C3%A9/"):
        answer = client.send("GET", path, prefix=prefix)
        assert answer.status == 403
        assert client.prefix not in answer.text


def test_a_foreign_host_is_refused(client):
    for host in (f"rebound.invalid:{client.port}", "127.0.0.1", f"{client.host}.invalid"):
        assert client.send("GET", "", Host=host, Origin=None).status == 403
    assert client.send("GET", "", Host=f"localhost:{client.port}", Origin=None).status == 200


@pytest.mark.parametrize("origin", ["http://other.invalid", "http://127.0.0.1", "null", None])
def test_a_foreign_origin_changes_nothing_and_gets_no_socket(client, origin):
    assert client.send("POST", "labels", '{"label": "foreign"}', Origin=origin).status == 403
    assert not (client.folder / "foreign").exists()
    assert client.send("GET", "socket", Origin=origin, **HANDSHAKE).status == 403


def test_the_socket_checks_host_and_token_too(client):
    assert client.send("GET", "socket", **HANDSHAKE).status == 101
    assert client.send("GET", "socket", prefix="/wrong/", **HANDSHAKE).status == 403
    host = f"rebound.invalid:{client.port}"
    answer = client.send("GET", "socket", Host=host, Origin=f"http://{host}", **HANDSHAKE)
    assert answer.status == 403


def test_the_address_given_to_the_browser_works_once(kit):
    from aiohttp import web
    from aiohttp.test_utils import make_mocked_request

    from timbrel.studio.guards import guard

    check = guard("token", "ticket", 5000)
    request = make_mocked_request("GET", "/ticket", {"Host": "127.0.0.1:5000"})
    with pytest.raises(web.HTTPFound) as found:
        asyncio.run(check(request, None))
    assert found.value.location == "/token/"
    with pytest.raises(web.HTTPForbidden):
        asyncio.run(check(request, None))


def test_the_page_may_load_only_its_own_files_and_not_be_framed(client):
    policy = client.send("GET", "").headers["Content-Security-Policy"]
    assert "default-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy
    assert "script-src" not in policy


@pytest.mark.parametrize("name", ["..", "../out", "a/b", "a\\b", ".trash", "", "nul\0", "{parent}"])
def test_no_name_leads_out_of_the_folder(client, name):
    name = name.format(parent=client.folder.parent / "out")
    upload(client, "names", "kept.wav")
    ids = [each["id"] for each in client.examples("names")]
    before = set(client.folder.parent.rglob("*"))
    answers = [
        client.post("labels", label=name),
        client.post("labels/rename", label="names", name=name),
        client.post("labels/rename", label=name, name="other"),
        client.post("labels/remove", label=name),
        client.post("examples/move", ids=ids, label=name),
        client.post("examples/remove", ids=[name]),
        client.post("undo", entry=name),
        upload(client, name, "a.wav"),
        upload(client, "names", f"{name}.wav"),
    ]
    assert [answer.status for answer in answers] == [400] * len(answers)
    assert set(client.folder.parent.rglob("*")) == before


@pytest.mark.parametrize("path", ["page/../routes.py", "page/..%2Froutes.py", "examples/..%2Fa"])
def test_no_address_leads_to_another_file(client, path):
    assert client.send("GET", path).status in (400, 403, 404)


@makes_links
def test_a_link_does_not_lead_out_of_the_folder(client, tmp_path):
    (outside := tmp_path / "private.wav").write_bytes(CLAP.read_bytes()[:-2] + b"xy")
    (client.folder / "linked").symlink_to(tmp_path)
    [example] = client.examples("linked")
    answers = [
        client.send("GET", f"examples/{example['id']}"),
        client.post("examples/remove", ids=[example["id"]]),
        client.post("examples/move", ids=[example["id"]], label="names"),
        upload(client, "linked", "new.wav"),
    ]
    assert all(answer.status == 400 and "leads outside" in answer.text for answer in answers)
    assert list(tmp_path.iterdir()) == [outside]
    measured = client.wait_for("measured", lambda batch: example["sound"] in batch)
    assert list(measured[example["sound"]]) == ["error"]


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(client):
    limit = client.wait_for("library")["upload_limit"]
    answer = upload(client, "large", "a.wav", b"x", Content_Length=str(limit["bytes"] + 1))
    assert answer.status == 413
    assert limit["text"] in answer.text
    assert upload(client, "large", "a.wav", iter([b"of no stated size"])).status == 411
    assert not list(client.folder.glob("large/*"))


def test_an_upload_that_is_not_audio_is_named_and_leaves_nothing(client):
    answer = upload(client, "junk", "notes.wav", b"a shopping list")
    assert answer.status == 400
    assert "Cannot read notes.wav" in answer.text
    assert not list(client.folder.glob("junk/*"))


def test_an_upload_is_kept_as_it_is_and_replaces_nothing(client):
    contents = CLAP.read_bytes(), CLAP.read_bytes()[:-2] + b"ab"
    assert [upload(client, "twice", "été 1.wav", one).status for one in contents * 2] == [
        200,
        200,
        400,
        400,
    ]
    saved = {path.name: path.read_bytes() for path in (client.folder / "twice").iterdir()}
    assert saved == dict(zip(["été 1.wav", "été 1-2.wav"], contents, strict=True))


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b'{"label": 3}', b"[" * 2000], ids=range(5))
def test_a_malformed_request_gets_a_message(client, body):
    answer = client.send("POST", "labels", body)
    assert answer.status == 400
    assert answer.text.startswith("The request")
