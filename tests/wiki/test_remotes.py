"""Logins, failures and the timer."""

import base64
import contextlib
import http.server
import os
import shutil
import socket
import subprocess
import threading
from pathlib import Path
from urllib.parse import quote

import pytest

from assist.errors import Invalid, Unreadable
from assist.wiki.git import Git
from assist.wiki.remote import Remote
from support.harness import is_alive, later, lines_of, wait_until
from support.wikis import GIT, INDEX, script

PASSWORD = "s3cret-t0ken"


LOGINS = [f"me:{PASSWORD}", f"{PASSWORD}:", f"me:{PASSWORD}/@ '$x\\n%"]


@pytest.fixture
def on_request():
    """What the forge calls while git waits for its answer."""
    return []


@pytest.fixture
def forge(wiki, on_request):
    """The host and path of the wiki, served by git's own HTTP backend behind a password."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            for call in on_request:
                call()
            if self.path.startswith("/moved/"):
                self.wfile.write(f"HTTP/1.0 302 Found\r\nLocation: http://{self.path[7:]}\r\n\r\n".encode())
                return
            if base64.b64decode(self.headers.get("Authorization", "")[6:]).decode() not in LOGINS:
                self.wfile.write(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="wiki"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            env = {
                "PATH": os.defpath,
                "GIT_PROJECT_ROOT": str(wiki.path.parent),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "REMOTE_USER": "me",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            answer = subprocess.run([GIT, "http-backend"], input=body, env=env, capture_output=True).stdout
            status = b"404 Not Found" if answer.startswith(b"Status: 404") else b"200 OK"
            self.wfile.write(b"HTTP/1.0 " + status + b"\r\n" + answer)

        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}/{wiki.path.name}"
        server.shutdown()


@pytest.fixture
def offline():
    """A port of ours that takes no connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}/team.wiki.git"


def stored(assist):
    return b"".join(
        path.read_bytes() for top in (assist.root, assist.home) for path in top.rglob("*") if path.is_file()
    )


def test_a_password_in_the_url_works_and_is_kept_nowhere(assist, book, forge):
    (assist.home / ".gitconfig").write_text("[credential]\nhelper = store\n[core]\nlogAllRefUpdates = always\n")
    result = book.sync("--remote", f"http://me:{PASSWORD}@{forge}", env={"GIT_TRACE": assist.home / "trace"})
    assert "Health" in book.text
    assert PASSWORD.encode() not in stored(assist) + (result.out + result.err).encode()


def arguments_below(pid):
    """Those of a process and of all its descendants."""
    found = []
    with contextlib.suppress(OSError):  # it has ended meanwhile
        found.append(Path(f"/proc/{pid}/cmdline").read_bytes())
        children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
        found += [arguments for child in children for arguments in arguments_below(child)]
    return found


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/proc/self/cmdline"), reason="needs /proc")
@pytest.mark.parametrize(
    ("login", "place"),
    [
        (LOGINS[0], "config"),
        (PASSWORD, "option"),
        pytest.param(quote(LOGINS[2], safe=":"), "variable", marks=pytest.mark.slow),
        pytest.param(quote(LOGINS[2], safe=":/@"), "option", marks=pytest.mark.slow),
    ],
)
def test_a_token_is_in_no_arguments_and_no_file(assist, book, forge, on_request, login, place):
    (assist.home / ".gitconfig").write_text('[credential]\nhelper = store\n[url "/nowhere/"]\ninsteadOf = http://127\n')
    url, seen, started = f"http://{login}@{forge}", [], []
    on_request.append(lambda: seen.extend(arguments_below(wait_until(lambda: started)[0].pid)))
    assist.write("config.ini", f"[sync]\nremote = {url}\n" * (place == "config"))
    variables = {"ASSIST_SYNC_REMOTE": url if place == "variable" else None}
    started.append(assist.start("sync", "--json", *["--remote", url] * (place == "option"), env=variables))
    out, err = started[0].communicate()
    assert b'"written":true' in out.replace(b" ", b""), err
    assert (b"shows in `ps` for a moment" in err) == (place == "option")
    for program in (b"assist.pyz", b"remote-http", b"\0ls-remote", b"\0fetch", b"\0push"):
        assert any(program in arguments for arguments in seen)
    assist.write("config.ini")
    assert PASSWORD.encode() not in b"".join(seen) + stored(assist) + out + err


def test_a_login_is_not_given_to_the_host_of_a_redirect(book, forge):
    elsewhere = forge.replace("127.0.0.1", "localhost")
    book.sync("--remote", f"http://me:{PASSWORD}@{forge.partition('/')[0]}/moved/{elsewhere}", expect="refused")
    assert book.sync("--remote", f"http://me:{PASSWORD}@{elsewhere}", "--dry-run").rows[-1][0] == "written"
    assert book.wiki.git("ls-tree", "--name-only", "HEAD") == b"Home.md\n"


@pytest.mark.parametrize(
    "address",
    [
        "https://wiki.invalid/w.git?token={}",
        "ssh://me:{}@wiki.invalid/w",
        "me:{}@wiki.invalid:w",
        "http://{}%0a@w.invalid",
    ],
)
def test_a_secret_that_cannot_be_kept_from_git_is_refused(address):
    with pytest.raises(Invalid) as refusal:
        Remote(address.format(PASSWORD))
    assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize(
    "address", ["https://w.invalid:8443/@me/w.git", "ssh://git@w.invalid:22/a@b", "git@w.invalid:a@b:c", "/a:b@c:d"]
)
def test_an_at_sign_in_the_path_is_no_login(address):
    assert (Remote(address).address, Remote(address).user) == (address, None)


@pytest.mark.parametrize("user", ["", "me@"])
def test_the_users_credential_helper_is_used(assist, book, forge, user):
    (assist.home / ".gitconfig").write_text("[credential]\nhelper = store\n")
    (assist.home / ".git-credentials").write_text(f"http://me:{PASSWORD}@{forge.partition('/')[0]}\n")
    assert book.sync("--remote", f"http://{user}{forge}").rows[-1][0] == "written"


def test_the_users_ssh_command_is_used(assist, book, wiki, tmp_path):
    ssh = script(tmp_path / "ssh", 'for last; do :; done\nexec sh -c "git ${last#git-}"')
    (assist.home / ".gitconfig").write_text(f"[core]\nsshCommand = {ssh}\n")
    assert book.sync("--remote", f"git@wiki.invalid:{wiki.path}").rows[-1][0] == "written"


@pytest.mark.parametrize("way", ["PATH", "GIT_SSH", "GIT_SSH_COMMAND", "core.sshCommand"])
def test_ssh_is_told_to_ask_nothing(assist, book, tmp_path, way):
    real = shutil.which("ssh") or pytest.skip("no ssh")
    # With -G, the real ssh prints the settings that it would connect with.
    body = f'{real} -F /dev/null -G "$@" >"{tmp_path}/settings"; case " $* " in *" -G "*) ;; *) exit 255 ;; esac'
    ssh = script(tmp_path / "my tools" / ("ssh" if way == "PATH" else "own"), body)
    command = f"'{ssh}' -p 2222"
    values = {"PATH": f"{ssh.parent}:{os.defpath}", "GIT_SSH": ssh, "GIT_SSH_COMMAND": command}
    if way not in values:
        (assist.home / ".gitconfig").write_text(f"[core]\nsshCommand = {command}\n")
    book.sync("--remote", "git@wiki.invalid:team.wiki.git", env={way: values.get(way)}, expect="io")
    port = 22 if way in ("PATH", "GIT_SSH") else 2222
    assert {"batchmode yes", f"port {port}"} <= set(lines_of(tmp_path / "settings"))


def test_a_program_that_takes_no_ssh_options_gets_none(book, wiki, tmp_path):
    tunnel = script(tmp_path / "tunnel", '[ "$1" = wiki.invalid ] && exec sh -c "git ${2#git-}"')
    assert book.sync("--remote", f"wiki.invalid:{wiki.path}", env={"GIT_SSH": tunnel}).rows[-1][0] == "written"


@pytest.mark.parametrize(
    "said",
    [
        "Gitea: Deploy Key: 3:night is not authorized to write to team/project.",
        "remote: This deploy key does not have write access to this project.",
        "remote: You can't push code to an archived project.",
        "ERROR: The key you are authenticating with has been marked as read only.",
    ],
)
def test_a_login_that_may_only_read_is_refused(book, wiki, tmp_path, said):
    refusal = f'case $last in git-receive*) echo "{said}" >&2; exit 1 ;; esac'
    ssh = script(tmp_path / "ssh", f'for last; do :; done\n{refusal}\nexec sh -c "git ${{last#git-}}"')
    result = book.sync("--remote", f"git@wiki.invalid:{wiki.path}", env={"GIT_SSH": ssh}, expect="refused")
    assert "write access to the wiki" in result.err and said in result.err


@pytest.mark.parametrize(
    ("said", "outcome", "advice"),
    [
        ("git@wiki.invalid: Permission denied (publickey).", "refused", "refused the login"),
        ("Host key verification failed.", "refused", "connect once with ssh"),
        ("ssh: Could not resolve hostname wiki.invalid: Name or service not known", "io", "cannot be reached"),
        ("ERROR: Repository not found.", "not-found", "first page"),
        ("access denied or repository not exported: /team.wiki.git", "not-found", "first page"),
    ],
)
def test_what_ssh_says_is_explained(book, tmp_path, said, outcome, advice):
    ssh = script(tmp_path / "ssh", f"echo '{said}' >&2; exit 255")
    result = book.sync("--remote", "git@wiki.invalid:team.wiki.git", env={"GIT_SSH_COMMAND": ssh}, expect=outcome)
    assert advice in result.err
    assert said in result.err


def test_a_refused_login_asks_nobody(assist, book, forge, tmp_path):
    askpass = script(tmp_path / "askpass", f'touch "{tmp_path}/asked"')
    (assist.home / ".gitconfig").write_text(f"[core]\naskPass = {askpass}\n")
    for login in ("", "me:wr0ng@", "t0ken@"):
        env = {"GIT_ASKPASS": askpass, "SSH_ASKPASS": askpass}
        result = book.sync("--remote", f"http://{login}{forge}", env=env, expect="refused")
        assert f"http://{forge} refused the login" in result.err
        assert "wr0ng" not in result.err and "t0ken" not in result.err
    assert not (tmp_path / "asked").exists()


@pytest.mark.parametrize("password", ["left@right", "left/right", "left%2Fright", "left#right?x"])
def test_an_unescaped_password_is_hidden_in_pieces_too(password):
    remote = Remote(f"https://me:{password}@wiki.invalid/team.wiki.git")
    told = str(remote.failure("fatal: unable to access 'https://right@wiki.invalid/': bad port left, left/right"))
    assert "left" not in told and "right" not in told
    assert "https://wiki.invalid/team.wiki.git" in told


@pytest.mark.slow
def test_mistakes_are_named(assist, book, wiki, forge, tmp_path):
    assert "install git" in book.sync(env={"PATH": tmp_path}, expect="io").err
    missing = f"http://me:{PASSWORD}@{forge}.missing"
    assert "first page" in book.sync("--remote", missing, expect="not-found").err
    assert PASSWORD not in book.sync(missing, expect="usage").err
    wiki.git("init", "--bare", tmp_path / "empty.git")
    assert "first page" in book.sync("--remote", "empty.git", expect="not-found").err
    assert "begins with -" in book.sync(f"--remote=--upload-pack=touch {tmp_path}/ran", expect="invalid").err
    assert not (tmp_path / "ran").exists()
    assist.write("config.ini")
    assert "under [sync]" in book.sync(expect="invalid").err


@pytest.mark.slow
def test_a_silent_host_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_SSH_COMMAND", str(script(tmp_path / "ssh", f'echo $$ >"{tmp_path}/pid"; exec sleep 60')))
    remote = Remote("git@wiki.invalid:team.wiki.git")
    with pytest.raises(Unreadable, match="did not answer"):
        Git(remote).output("ls-remote", remote.address, timeout=1)
    assert not any(map(is_alive, lines_of(tmp_path / "pid")))


def test_git_settings_for_other_work_do_not_interfere(assist, book, wiki, tmp_path):
    for hook in ("pre-push", "reference-transaction"):
        script(tmp_path / "hooks" / hook, f'case $GIT_DIR in "{assist.root}"*) exit 1 ;; esac')
    (assist.home / ".gitconfig").write_text(
        f"[core]\nhooksPath = {tmp_path}/hooks\nautocrlf = true\n[commit]\ngpgSign = true\n[push]\ngpgSign = true\n"
        "[user]\nuseConfigOnly = true\n[safe]\nbareRepository = explicit\n[color]\nui = always\n"
    )
    elsewhere = tmp_path / "elsewhere"
    book.sync(env=dict.fromkeys(["GIT_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"], elsewhere))
    assert "Health" in book.text and "\r" not in book.text
    assert not elsewhere.exists()


def tick(assist, minutes, has_synced):
    assist("tick", now=later(minutes=minutes))
    wait_until(lambda: has_synced() and not (assist.root / "var/running/sync").exists(), "the sync")


def test_the_timer_syncs_each_period(assist, book, wiki):
    assist.write("config.ini", f"[sync]\nremote = {wiki.path}\nevery = 10m\n")
    synced = assist.root / "var/wiki/synced"
    tick(assist, 0, synced.exists)
    assert "assist_" in wiki.read(INDEX)
    assist("tick", now=later(minutes=9))  # had it synced, the next would not
    tick(assist, 10, lambda: lines_of(synced) == [later(minutes=10)])


@pytest.mark.slow
@pytest.mark.parametrize(("every", "cause"), [("1m", "cannot be reached"), ("15", "[sync] every")])
def test_a_sync_that_keeps_failing_needs_a_person(assist, book, offline, every, cause):
    assist.write("config.ini", f"[sync]\nremote = http://me:{PASSWORD}@{offline}\nevery = {every}\n")
    setback = assist.root / "var/setbacks/sync"
    for failures in (1, 2, 3):
        tick(assist, failures, lambda: "".join(lines_of(setback)).startswith(f"{failures} "))  # noqa: B023
    assist.now = later(minutes=3)
    (item,) = assist("status", "--json").json["needs_person"]
    assert (item["id"], cause in item["why"]) == ("sync", True)
    assert PASSWORD.encode() not in b"".join(assist.files("var").values())
    book.sync("--remote", book.wiki.path)
    assert "**Health:** ok, timer running" in book.text
    assert assist("status", "--json").json["needs_person"] == []
