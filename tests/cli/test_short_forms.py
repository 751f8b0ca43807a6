import pytest

UNATTENDED = {"ASSIST_UNATTENDED": "1"}


def with_id(assist, task_id, title):
    made = assist.path(assist.add(title))
    assist.path(task_id).write_text(made.read_text().replace(made.name, task_id))
    made.unlink()
    return task_id


def notes(assist, task):
    return [each["text"] for each in assist("show", task, "--json").json["notes"]]


@pytest.mark.parametrize(
    ("call", "title"),
    [
        ("Call the bank -p 1", "Call the bank"),
        ("Call -p 1 the - bank -5", "Call the - bank -5"),
        ("-p 1 Explain -- --force -- --help", "Explain --force -- --help"),
    ],
)
def test_add_takes_words_around_its_options(assist, call, title):
    result = assist("add", *call.split())
    record = assist.record(result.out.strip())
    assert (record["title"], record["priority"], result.err) == (title, "1", "")


@pytest.mark.parametrize("call", ["add", "add x --dew fri", "add x --title y", "done", "show ,", "note abcd"])
def test_usage_errors(assist, call):
    assist(*call.split(), expect="usage")
    assert not assist.root.exists()


@pytest.mark.slow
def test_a_short_form_prints_what_the_long_one_does(assist):
    first = assist.add("Mend the parser", "--tag", "bug")
    second = assist("add", "Ship", "--after", first[:4].upper()).out.strip()
    assert assist.record(second)["after"] == first
    for call in ("list", "list mend --tag bug parser", "ready --json", f"show {first}"):
        assert assist(*call.replace(first, first[:4]).split()).out == assist("tasks", *call.split()).out != ""
    assert assist("show", first, second).out == "\n".join(assist("show", each).out for each in (first, second))
    assist("tasks", "show", first[:4], expect="invalid")


@pytest.mark.parametrize(
    ("other", "outcome"), [("abcd", "invalid"), ("abc", "invalid"), ("../x", "invalid"), ("ffff", "not-found")]
)
def test_nothing_changes_until_every_id_is_found(assist, other, outcome):
    with_id(assist, "abcd1111", "One")
    assist.write("tasks/abcd2222", "damaged")
    before = assist.files()
    result = assist("done", "abcd1", other, expect=outcome)
    assert assist.files() == before
    assert ('abcd1111 "One"' in result.err and "abcd2222 cannot be read" in result.err) == (other == "abcd")


def test_a_whole_id_wins_over_a_longer_one(assist):
    short, long = with_id(assist, "abcd1111", "One"), with_id(assist, "abcd111122", "Two")
    assist("done", short)
    assert [assist.record(each)["state"] for each in (short, long)] == ["done", "pending"]


def test_each_task_is_settled_once_and_a_refusal_holds_up_no_other(assist):
    first, paused, last = (assist.add(title) for title in "abc")
    assist("tasks", "pause", paused)
    result = assist("done", first, first[:4], paused, "--note", "-", last, stdin="why", expect="done-while-paused")
    assert len(result.err.splitlines()) == 1
    assert [assist.record(each)["state"] for each in (first, paused, last)] == ["done", "paused", "done"]
    assert [notes(assist, each) for each in (first, paused, last)] == [["why"], [], ["why"]]


def test_only_the_first_word_of_a_note_is_ids(assist):
    first, dead = assist.add("One"), with_id(assist, "dead0000", "Two")
    assist("note", first[:4], "dead", "code")
    assist("note", f"{first[:4]},dead", "-", stdin="both")
    assert (notes(assist, first), notes(assist, dead)) == (["dead code", "both"], ["both"])


def test_a_person_claims_without_a_name(assist):
    first, second, third = (assist.add(title) for title in "abc")
    assert assist("claim", second[:4], third[:4]).out.split() == [second, third]
    assert assist("claim", "--as", "alice").out.split() == [first]
    assert [assist.record(each)["owner"] for each in (first, second, third)] == ["alice", "user", "user"]


@pytest.mark.parametrize("call", ["add x --command true", "add x --update", "done ID", "note ID y", "claim"])
def test_an_unattended_caller_may_do_no_more_than_with_the_long_form(assist, call):
    words = call.replace("ID", assist.add("job", "--command", "false")).split()
    before = assist.files("tasks")
    long = assist("tasks", *words, env=UNATTENDED, expect=None)
    assert long.code
    assert assist(*words, env=UNATTENDED, expect=long.code).err == long.err
    assert assist.files("tasks") == before
