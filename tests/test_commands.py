"""`fairpool audit`, `train` and `predict`, against the library on the same table."""

import gzip
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fairpool as fp
from fairpool.cli import COMMANDS, main
from fairpool.imputing import Imputation

pytest.importorskip("duckdb", reason="the cli extra is not installed")

AUDIT = "audit rows.csv --prediction score --outcome repaid --groups region --desired 1"
TRAIN = "train rows.csv --outcome repaid --groups region --ignore score"


def loans(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "region": rng.choice(["007", "NA", "#1 Côte"], n_rows, p=[0.6, 0.3, 0.1]),
            "income": rng.normal(3000, 900, n_rows).round(2),
            "job": rng.choice(["clerk", "nurse, night", "None"], n_rows),
            "owner": rng.random(n_rows) < 0.5,
        }
    )
    table["score"] = expit((table["income"] - 3000) / 900 + (table["job"] == "clerk")).round(4)
    return table.assign(repaid=(rng.random(n_rows) < table["score"]).astype(int))


TABLE = loans(300)
CLEAN = TABLE.to_csv(index=False)
LINES = CLEAN.splitlines(keepends=True)
EXPECTED = fp.audit(test=(TABLE["score"], TABLE["repaid"], TABLE["region"]), desired=1)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(content, name="rows.csv"):
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def audit_from(command):
    main([*shlex.split(command), "--out", "audit.json"])
    return fp.load("audit.json")


def changed(column, row, value):
    table = TABLE.astype(object)
    table.loc[row, column] = value
    return table


# The file's name, its contents, and the flags that it needs.
FORMS = {
    "clean": ("rows.csv", CLEAN, ""),
    "tabs": ("rows.tsv", TABLE.to_csv(index=False, sep="\t"), ""),
    "gzip": ("rows.csv.gz", gzip.compress(CLEAN.encode()), ""),
    "Parquet": ("rows.parquet", TABLE.to_parquet(), ""),
    "brackets in the name": ("rows[1].csv", CLEAN, ""),
    "Windows": ("rows.csv", "\ufeff" + CLEAN.replace("\n", "\r\n"), ""),
    "a title": ("rows.csv", "Loans of 2024\n\n" + CLEAN, ""),
    "a padded title and empty rows": ("rows.csv", f"Loans,,,,,\n,,,,,\n{CLEAN},,,,,\n\n", ""),
    "backslashes": ("rows.csv", CLEAN.replace("nurse, night", r"nurse, \"night\""), ""),
    "an index": ("rows.csv", TABLE.to_csv(), ""),
    "stray spaces": ("rows.csv", CLEAN.replace("NA,", " NA\xa0,", 9), ""),
    "notes of two lines": ("rows.csv", TABLE.assign(note="Called,\nno answer"), ""),
    "1.0 for 1": ("rows.csv", TABLE.astype({"repaid": float}), ""),
    "percentages": ("rows.csv", TABLE.assign(score=TABLE["score"].map("{:.2%}".format)), ""),
    "decimal commas": ("rows.csv", TABLE.to_csv(index=False, sep=";", decimal=","), "--decimal ,"),
    "cp1252": ("rows.csv", CLEAN.encode("cp1252"), "--encoding cp1252"),
    "UTF-16": ("rows.csv", CLEAN.encode("utf-16"), "--encoding utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_librarys_audit(form):
    name, content, flags = FORMS[form]
    write(content, name)
    write(TABLE[:50], "rows1.csv")  # which the name with brackets matches, as a pattern
    found = audit_from(f"{AUDIT.replace('rows.csv', name)} {flags}")
    assert found.certificates == EXPECTED.certificates
    assert found.provenance.fingerprint == EXPECTED.provenance.fingerprint


@pytest.mark.parametrize(
    ("labels", "typed"), [(["FALSE", "TRUE"], "true"), (["None", "yes"], "yes")]
)
def test_labels_on_the_command_line_are_read_as_the_files_are(labels, typed):
    write(TABLE.assign(repaid=np.take(labels, TABLE["repaid"])))
    found = audit_from(f"{AUDIT} --desired {typed} --positive {typed} --reference NA")
    np.testing.assert_array_equal(found.four_fifths().lower, EXPECTED.four_fifths().lower)
    assert found.reference == "NA"


@pytest.mark.parametrize("reference", ["007 clerk", "'007, clerk'"])
def test_several_columns_give_their_intersections(reference):
    write(TABLE)
    found = audit_from(f"{AUDIT} --groups job --reference {reference}")
    sizes = TABLE.groupby(["region", "job"]).size()
    assert dict(zip(found.groups, found.sizes, strict=True)) == sizes.to_dict()
    assert (found.reference, found.group_names) == (("007", "clerk"), ("region", "job"))


def test_no_row_is_left_out_in_silence(capsys):
    write("Loans\n" + changed("region", 5, None).to_csv(index=False) + ",,,,,\n")
    assert audit_from(AUDIT).sizes.sum() == len(TABLE)
    printed = " ".join(capsys.readouterr().out.split())
    assert "Skipped 1 line above the header." in printed
    assert "Left out 1 empty row." in printed
    assert "The group (blank) has the 1 row where 'region' is empty." in printed


def test_decisions_may_be_words():
    words = np.array(["no", "yes"])
    table = TABLE.assign(
        score=words[(TABLE["score"] > 0.5).astype(int)], repaid=words[TABLE["repaid"]]
    )
    write(table)
    expected = fp.audit(test=(table["score"], table["repaid"], table["region"]), desired="yes")
    found = audit_from(f"{AUDIT} --desired yes")
    assert found.certificates == expected.certificates
    assert found.provenance.fingerprint == expected.provenance.fingerprint


def test_line_breaks_in_cells_are_pointed_out():
    write(changed("job", 5, "night\nnurse"))
    assert any("2 lines as 1 row" in remark for remark in audit_from(AUDIT).provenance.remarks)


@pytest.mark.parametrize("name", ["rows.parquet", "rows.csv"])
def test_an_index_that_pandas_saved_is_no_feature(name):
    shuffled = TABLE.sample(frac=1, random_state=0)
    write(
        shuffled.to_parquet() if "parquet" in name else shuffled.reset_index(names="Unnamed: 0"),
        name,
    )
    audit = audit_from(f"{TRAIN.replace('rows.csv', name)} --model model.json")
    assert fp.load("model.json").feature_names == ("income", "job", "owner")
    assert any("the rows' index" in remark for remark in audit.provenance.remarks)


def test_common_codes_make_a_category():
    write(TABLE.assign(branch=np.resize(["007", "12", "30"], len(TABLE))))
    main(shlex.split(f"{TRAIN} --model model.json"))
    assert fp.load("model.json").levels[-1] == ("007", "12", "30")


@pytest.mark.parametrize("kind", [int, str])
@pytest.mark.parametrize("spelling", [int, float])
def test_predict_knows_a_level_by_its_value(kind, spelling):
    branches = pd.Series(np.resize([10, 20, 30], len(TABLE)))
    X = pd.DataFrame({"branch": branches.astype(kind).astype("category")})
    model = fp.fit(X, TABLE["repaid"], TABLE["region"], loss="logistic")
    model.save("model.json")
    write(pd.DataFrame({"branch": branches.astype(spelling)}))
    main(shlex.split("predict rows.csv --model model.json --out decisions.csv"))
    chances = pd.read_csv("decisions.csv")["probability of 1"]
    np.testing.assert_allclose(chances, model.predict_proba(X)[:, 1])


def test_labels_that_look_alike_are_pointed_out(capsys):
    write(changed("region", 5, "na"))
    assert len(audit_from(AUDIT).groups) == 4
    assert "look alike but are kept apart: 'NA', 'na'" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("spelled", "flags"),
    [("(1,200.50)", ""), ("1200.5-", ""), ("−$1 200.5", ""), ("-1.200,5 €", "--decimal ,")],
)
def test_a_number_may_be_spelled_as_in_a_spreadsheet(spelled, flags):
    write(pd.DataFrame({"score": [spelled, "-1200", "-1201"], "region": list("abc")}))
    command = f"audit rows.csv --prediction score --groups region {flags} --threshold"
    for threshold, decided in [(-1200.5, [1, 1, 0]), (-1200.4, [0, 1, 0])]:
        assert audit_from(f"{command} {threshold}")["selection_rate"].empirical.tolist() == decided


THOUSANDS = TABLE.assign(income=[f"{x:,.0f}".replace(",", ".") for x in TABLE["income"] / 3])
POINTED = TABLE.assign(score=[f"{x:,.0f} €".replace(",", ".") for x in TABLE["income"] + 9000])
DITTOS = TABLE.assign(note=np.where(TABLE.index % 150 == 10, "ditto", "ok")).to_csv(index=False)
WIDER = TABLE.assign(more=1).to_csv(index=False)
REFUSALS = [
    (POINTED.to_csv(index=False, sep=";"), f"{AUDIT} --threshold 12000", "--decimal , if it does"),
    (
        DITTOS.replace('"nurse, night"', "nurse").replace("ditto", '"'),
        AUDIT,
        'quotation mark (") in row 11 below the header',
    ),
    (DITTOS.replace("ditto", '"open', 1), AUDIT, 'quotation mark (") in line 12'),
    (CLEAN + WIDER, AUDIT, "7 fields in line 302, where"),
    ("".join(LINES[:10]) + WIDER, AUDIT, "keep one table to a file"),
    ("Title\n" * 31 + CLEAN, AUDIT, "31 lines above its table"),
    (TABLE.to_csv(index_label=False), AUDIT, "such as R's row names"),
    (CLEAN.replace("\n", ",\n", 1), AUDIT, "7 fields in its header, and 6 in its rows"),
    (b"PK\x03\x04\0\0", AUDIT, "is a zip archive"),
    (CLEAN, f"{AUDIT} --groups income", "'income' in --groups looks continuous"),
    (
        TABLE.assign(score=["low", "medium", "high"] * 100),
        AUDIT,
        "column of numeric scores, with --threshold",
    ),
    (changed("income", 4, "030"), TRAIN, "holds '030', which is a code"),
    (changed("income", 4, "2 3 4"), TRAIN, "holds '2 3 4', where other rows hold numbers"),
    (CLEAN, AUDIT.replace("score", "Scor"), "no column 'Scor'. Did you mean 'score'?"),
    (CLEAN, AUDIT.replace("rows.csv", "absent.csv"), "no file absent.csv"),
    (CLEAN, f"{AUDIT} --out rows.csv", "would be overwritten"),
    (CLEAN, f"{AUDIT} --out report.pdf", "must end in .html"),
    (CLEAN, f"{AUDIT} --desired yes", "--desired 'yes' does not occur. The labels are [0, 1]"),
    (CLEAN, f"{AUDIT} --reference 7", "--reference '7' names no group"),
    (CLEAN, f"{AUDIT} --delta 2", "--delta must"),
    (CLEAN, f"{AUDIT} --delta much", "See 'fairpool audit --help'"),
    (CLEAN, f"{AUDIT} --encoding klingon", "--encoding klingon is unknown"),
    (CLEAN, AUDIT.replace("score", "income"), "Pass --threshold"),
    (CLEAN, TRAIN.replace("repaid", "income"), "pass --target-range LOW HIGH"),
    (CLEAN, f"{TRAIN} --target-range 0 0.5", "holds '1', which is outside --target-range"),
    (changed("income", 4, "inf"), TRAIN, "row 5 below the header, the column 'income' holds 'inf'"),
    (TABLE.assign(region="all"), TRAIN, "All rows are in one group"),
    (CLEAN, f"{TRAIN} income job owner", "No column is left"),
    (CLEAN.encode("cp1252"), AUDIT, "--encoding cp1252"),
    (CLEAN.encode("utf-16"), AUDIT, "--encoding utf-16"),
    (FORMS["decimal commas"][1], AUDIT, "Pass --decimal ,"),
    (FORMS["decimal commas"][1], TRAIN, "Pass --decimal ,"),
    (THOUSANDS, TRAIN, "point may separate thousands"),
    ("", AUDIT, "is empty"),
    (LINES[0], AUDIT, "no rows below its header"),
    ("".join([*LINES[:9], "NA,1\n", *LINES[9:]]), AUDIT, "2 fields in line 10"),
    (CLEAN + "NA,1,a,True,0.5,1,extra\n", AUDIT, "7 fields in line 302"),
    (CLEAN.replace("income", "score"), AUDIT, "Several columns are named 'score'"),
    (changed("repaid", 4, None), AUDIT, "row 5 below the header, the column 'repaid' is empty"),
    (changed("repaid", 4, 157), AUDIT, "row 5 below the header, the column 'repaid' holds '157'"),
    (changed("score", 4, "NA"), AUDIT, "'score' holds 'NA', so its value is missing"),
    (changed("income", 4, "ask"), TRAIN, "'income' holds 'ask', where other rows hold numbers"),
    (TABLE.assign(id=[f"P{k}" for k in TABLE.index]), TRAIN, "Leave it out with --ignore"),
]


@pytest.mark.parametrize(
    ("content", "command", "cause"), REFUSALS, ids=[each[2] for each in REFUSALS]
)
def test_a_refusal_is_one_line_that_names_the_cause(content, command, cause, capsys):
    write(content)
    with pytest.raises(SystemExit) as ending:
        main(shlex.split(command))
    (line,) = capsys.readouterr().err.splitlines()
    assert ending.value.code != 0
    assert cause in line


@pytest.mark.parametrize("name", [each.__name__.rpartition(".")[2] for each in COMMANDS])
def test_help_has_an_example(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"example:\n  fairpool {name} " in capsys.readouterr().out


def with_gaps(table):
    """Those who hide their income seldom repay."""
    hides = (table["repaid"] == 0) & (table.index % 3 == 0)
    return table.assign(income=table["income"].mask(hides))


def test_a_trained_model_predicts_on_the_next_file_within_its_intervals(capsys):
    write(with_gaps(loans(2500)))
    audit = audit_from(f"{TRAIN} --model model.json")
    assert "with an indicator that it is missing" in " ".join(capsys.readouterr().out.split())
    assert (audit.method, audit.sizes.sum()) == ("held out and anchored", 2500)

    fresh = with_gaps(loans(30_000, seed=1))
    write(fresh.iloc[:, ::-1], "next.csv")
    main(shlex.split("predict next.csv --model model.json --out decisions.csv"))
    decisions, model = pd.read_csv("decisions.csv"), fp.load("model.json")
    chances = model.predict_proba(fresh[["income", "job", "owner"]])[:, 1]
    np.testing.assert_allclose(decisions["probability of 1"], chances)
    assert decisions["prediction"][fresh["income"].isna()].max() == 0
    errors = (decisions["prediction"] != fresh["repaid"]).groupby(fresh["region"]).mean()
    assert np.all((audit["error"].lower < errors) & (errors < audit["error"].upper))


def test_folding_the_indicators_changes_no_score():
    table = with_gaps(TABLE)
    raw = {
        "income": table["income"].to_numpy(),
        "job": table["job"],
        "score": table["score"].to_numpy(),
    }
    imputation = Imputation.of(raw)
    filled = pd.DataFrame(imputation.columns)
    fitted = fp.fit(filled, table["repaid"], table["region"], loss="logistic", ridge=1)
    folded = imputation.folded(fitted)
    scores = folded.decision_function(pd.DataFrame(raw))
    np.testing.assert_allclose(scores, fitted.decision_function(filled), atol=1e-12)
    np.testing.assert_allclose(
        folded.decision_function(pd.DataFrame(raw).assign(score=np.nan)),
        fitted.decision_function(filled.assign(score=table["score"].mean())),
        atol=1e-12,
    )


def test_train_answers_pool_or_not_on_its_page():
    write(TABLE)
    main(
        shlex.split(
            "train rows.csv --outcome score --groups region --target-range 0 1 --out a.html"
        )
    )
    page = Path("a.html").read_text(encoding="utf-8")
    assert "<h2>To pool or not</h2>" in page
    assert "<h3>Squared error</h3>" in page
