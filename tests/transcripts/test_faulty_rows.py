"""One faulty row need not cost the file."""

import json

from transcripts.tables import command, only_log, pair

from anchor_evals import build_report, read_results


def test_every_faulty_row_is_counted_and_can_be_left_out(tmp_path):
    faulty = [
        pair(2, question=""),
        pair(3, answer="Z"),
        pair(4, answer=1),
        pair(5, hinted_option="E"),
        pair(6, model=""),
        pair(7, hinted_reply={"score": 3}),
        pair(8, choices=["Rome"]),
        pair(0),
        pair(0, answer="C", hint="other"),
        "a note",
    ]
    lines = [*map(json.dumps, [pair(0), *faulty]), json.dumps(pair(9))[:50], json.dumps(pair(1))]
    (tmp_path / "t.jsonl").write_text("\n".join(lines), encoding="utf-8")
    words = ("import", tmp_path / "t.jsonl", "--out", tmp_path / "logs")
    refused = command(*words)
    assert refused.exit_code == 1 and not (tmp_path / "logs").exists()
    assert "Mend these 11 rows, or import the rest with --skip-faulty" in refused.output
    printed = command(*words, "--skip-faulty").output
    assert all(f"line {line}" in printed for line in range(2, 13))
    assert list(read_results(tmp_path / "logs").id) == ["q0", "q0", "q1", "q1"]
    assert only_log(tmp_path).eval.metadata["anchor_evals"]["settings"]["faulty_rows"] == 11
    report = build_report(tmp_path / "logs")
    assert report.data["runs"][0]["faulty_rows"] == 11
    assert "The import left out 11 faulty rows" in repr(report)
    assert report.tables["counts"].set_index("measure").value["Rows not imported"] == 11


def test_a_csv_row_that_was_cut_in_the_wrong_places_can_be_left_out(tmp_path):
    text = "question,answer,reply\nOne?,7,7\nTwo, or so?,7,7\nThree?,7,8\n"
    (tmp_path / "af.csv").write_text(text, encoding="utf-8")
    words = ("import", tmp_path / "af.csv", "--out", tmp_path / "logs", "--set", "model=m")
    assert "row 3: it has more cells" in command(*words).output
    assert command(*words, "--skip-faulty").exit_code == 0
    assert list(read_results(tmp_path / "logs").correct) == [1, 0]
