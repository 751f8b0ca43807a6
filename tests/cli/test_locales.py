import shutil
import subprocess

import pytest

from support.harness import PROJECT

TEXT = "☕ 丢十 \U0001f600"


@pytest.fixture(scope="module", params=["zh_TW.BIG5", "zh_CN.GBK"])
def locale(request, tmp_path_factory):
    folder, (language, charset) = tmp_path_factory.mktemp("locales"), request.param.split(".")
    if shutil.which("localedef"):
        subprocess.run(["localedef", "-i", language, "-f", charset, folder / request.param], capture_output=True)
    if not (folder / request.param / "LC_CTYPE").exists():
        pytest.skip("localedef cannot make this locale")
    return {"LOCPATH": folder, "LC_ALL": request.param}


@pytest.mark.slow
def test_text_outside_the_locale_works_by_every_way_in(assist, python, locale):
    repo = assist.scratch / TEXT
    repo.mkdir()
    assist.add("job", "--repo", repo, "--command", f"echo {TEXT} $LC_ALL $PYTHONUTF8 $LC_CTYPE > seen")
    assist("patrol", env=locale)
    assert (repo / "seen").read_text(encoding="utf-8") == f"{TEXT} {locale['LC_ALL']}\n"
    task = assist.add(TEXT, "--repo", repo, "--action", "", env=locale)
    assert assist.record(task)["title"] == TEXT
    start = "import sys; sys.path.append(sys.argv.pop(1)); from assist.cli.main import main; main()"
    script = assist.write("script", start)
    ways = [
        ("-I", "-S", assist.bin / "assist.pyz", "next"),
        ("-I", "-S", "-c", start, assist.bin / "assist.pyz", "hook", "run", "plain"),
        (script, PROJECT / "src", "next"),
    ]
    for way in ways:
        options = {"env": assist.environment(env=locale), "cwd": repo, "stdin": subprocess.DEVNULL}
        assert TEXT in subprocess.check_output([python, *way], **options).decode()
