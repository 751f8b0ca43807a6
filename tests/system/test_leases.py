from assist.system import leases, processes


def test_a_line_that_was_half_overwritten_names_nobody(tmp_path):
    gone = f"4194303 {processes.namespace()} 1"
    (path := tmp_path / "lease").write_text(f"{gone} inf\n{gone} 8012.21612.18898176\n")
    assert (leases.overdue_orphan(str(path)), leases.is_held(str(path))) == (None, False)
