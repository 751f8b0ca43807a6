import pytest

from support.harness import NOW, later


def task_in(assist, state, *flags):
    task = assist.add("x", *flags)
    assist("tasks", "fail", task)
    if state != "pending":
        assist("tasks", "pause" if state == "paused" else "close", task)
    return task


@pytest.mark.parametrize(
    ("state", "verb", "code"),
    [
        ("paused", "done", 10),
        ("paused", "fail", 11),
        ("pending", "resume", 12),
        ("done", "done", 13),
        ("done", "fail", 14),
        ("done", "pause", 15),
        ("done", "resume", 16),
        ("done", "close", 17),
        ("done", "snooze +1h", 17),
        ("done", "edit --action x", 17),
    ],
)
def test_each_illegal_transition_has_its_own_code_and_changes_nothing(assist, state, verb, code):
    task = task_in(assist, state)
    before = assist.files("tasks")
    verb, *rest = verb.split()
    assert task in assist("tasks", verb, task, *rest, expect=code).err
    assert assist.files("tasks") == before


@pytest.mark.parametrize(
    ("state", "recur", "verb", "new_state", "fail_count"),
    [
        ("pending", "once", "done", "done", "0"),
        ("pending", "every:1h", "done", "pending", "0"),
        ("pending", "once", "fail", "pending", "2"),
        ("pending", "once", "pause", "paused", "1"),
        ("paused", "once", "pause", "paused", "1"),
        ("paused", "once", "resume", "pending", "1"),
        ("paused", "every:1h", "close", "done", "1"),
        ("done", "once", "reopen", "pending", "1"),
    ],
)
def test_legal_transitions(assist, state, recur, verb, new_state, fail_count):
    task = task_in(assist, state, "--recur", recur)
    assist("tasks", verb, task.upper())
    assert (assist.record(task)["state"], assist.record(task)["fail_count"]) == (new_state, fail_count)


def test_the_book_stores_the_times_that_it_is_given_and_computes_none(assist):
    task = assist.add("x", "--every", "1h")
    assist("tasks", "done", task, "--last-run", "2027-01-04T08:00:00.25Z", "--next-run", "2027/1/5 9:00")
    record = assist.record(task)
    assert (record["last_run"], record["next_run"]) == ("2027-01-04T08:00:00.250000Z", "2027-01-05T09:00:00Z")
    assist("tasks", "done", task, "--next-run", "-")
    assert (assist.record(task)["last_run"], assist.record(task)["next_run"]) == (NOW, "")


def test_twenty_parallel_failures_count_twenty(assist):
    task = assist.add("x")
    assert {result.code for result in assist.race(*[("tasks", "fail", task)] * 20)} == {0}
    assert assist.record(task)["fail_count"] == "20"


@pytest.mark.slow
def test_pause_racing_done_gives_some_serial_order(assist):
    for number in range(8):
        task = assist.add(f"x{number}")
        pause, done = assist.race(("tasks", "pause", task), ("tasks", "done", task))
        assert (pause.code, done.code, assist.record(task)["state"]) in [(0, 10, "paused"), (15, 0, "done")]


def test_an_id_is_never_guessed_from_part_of_one(assist):
    task = assist.add("x")
    assist("tasks", "done", task[:7], expect="invalid")
    assist("tasks", "done", "../config.ini", expect="invalid")
    assist("tasks", "done", task + "0", expect="not-found")


def test_edit_changes_and_clears_fields_but_not_created(assist):
    task = assist.add("x", "--due", "2027-02-01", "--action", "a")
    assert assist.record(task)["due"] == "2027-02-01T23:59:59Z"
    assist("tasks", "edit", task, "--due", "", "--every", "1d", "--at", "tomorrow 9:00", "--tz", "asia/taipei")
    changed = {"due": "", "action": "a", "trigger": "at:2027-01-05T01:00:00Z", "tz": "Asia/Taipei"}
    assert changed.items() <= assist.record(task).items()
    assist("tasks", "edit", task, "--created", "now", expect="usage")
    assist("tasks", "edit", task, "--on", "wp-merged", "--cron", "@daily", expect="invalid")


@pytest.mark.parametrize(
    "call",
    [
        *(f"tasks {verb} ID" for verb in ("pause", "resume", "close", "reopen")),
        "tasks edit ID --action y",
        "tasks snooze ID +1h",
        "tasks add y --command true",
        "tasks add x --update",
        "goal start g --dir . --objective o",
        "goal finish g",
        "goal drop g",
        "lock break someone",
    ],
)
def test_what_only_a_person_may_do_is_refused_unattended(assist, call):
    task = assist.add("x")
    before = assist.files()
    assist(*call.replace("ID", task).split(), env={"ASSIST_UNATTENDED": "1"}, expect="refused")
    assert assist.files() == before


@pytest.mark.slow
def test_list_filters_orders_and_formats(assist):
    check = assist.add("second", "--kind", "check", "--repo", ".", now=later(seconds=1))
    todo, closed = assist.add("first"), assist.add("third", now=later(seconds=2))
    assist("tasks", "done", closed)
    assert assist("tasks", "list").rows[0] == [
        todo,
        "todo",
        "pending",
        f"at:{NOW}",
        "once",
        "-",
        "-",
        "-",
        "0",
        "first",
    ]

    def listed(*flags):
        return assist("tasks", "list", "--columns", "id", *flags).out.split()

    assert (listed(), listed("--all")) == ([todo, check], [todo, check, closed])
    assert (listed("--state", "done"), listed("--kind", "CHECK"), listed("--repo", ".")) == ([closed], [check], [check])
    stored = {key: value or None for key, value in assist.record(todo).items()}
    assert assist("tasks", "list", "--json").json[0] == {**stored, "fail_count": 0}
    assert assist("tasks", "show", todo).out == assist.path(todo).read_text()
    assist("tasks", "list", "--state", "open", expect="invalid")
    assist("tasks", "list", "--columns", "id,nope", expect="invalid")


def test_reopen_undoes_a_wrong_done_of_a_recurring_task(assist):
    task = assist.add("x", "--every", "1w")
    assist("tasks", "done", task)
    assert "forgotten" in assist("tasks", "reopen", task).err
    assert assist.verdict(task) == "due"


def test_times_are_in_the_tasks_zone_and_a_run_is_not_tomorrows(assist):
    task = assist.add("x", "--every", "1d", "--tz", "Asia/Taipei")
    assist("tasks", "snooze", task, "2027-01-06 9:00")
    assert assist.record(task)["not_before"] == "2027-01-06T01:00:00Z"
    assert "yet to come" in assist("tasks", "done", task, "--last-run", "9:00", expect="invalid").err


def test_a_damaged_check_is_not_registered_a_second_time(assist):
    path = assist.path(assist.add("lint", "--command", "true"))
    path.write_text(path.read_text().replace("pending", "pendng"))
    assist.add("lint", "--command", "true", "--update", now=later(days=1), expect="invalid")
    assist.add("other", "--command", "true")


@pytest.mark.parametrize(("every", "is_overdue"), [("1w", False), ("1d", True)])
def test_a_deadline_is_met_once_each_slot_before_it_is_done(assist, every, is_overdue):
    task = assist.add("rent", "--at", "2027-01-04", "--every", every, "--due", "2027-01-05")
    assist("tasks", "done", task)
    assert bool(assist("status", "--json", now="2027-01-07T09:00:00Z").json["overdue"]) == is_overdue


def test_reopening_a_recurring_job_says_how_to_run_it_again(assist):
    job = assist.add("x", "--every", "1w", "--command", "true")
    assist("patrol")
    assert f"assist patrol run {job}" in assist("tasks", "reopen", job).err
