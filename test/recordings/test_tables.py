import numpy as np
import pytest

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.tables import Kind, read_chunks

COLUMNS = {"time": Kind.NUMBER, "x": Kind.NUMBER_OR_EMPTY, "label": Kind.TEXT}


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return np.concatenate(list(read_chunks(path, COLUMNS)))


@pytest.mark.parametrize(
    "text",
    [
        "time,x,label\n0.5,1200.25,café\n1,,cup\n",
        "\ufefftime,x,label\r\n0.5,1200.25,café\r\n1,,cup",
        "time,x,label\r0.5,1200.25,café\r1,NaN,cup\r",
        "sep=;\ntime;x;label\n0,5;1200,25;café\n1;;cup\n",
        "time\tx\tlabel\n0,5\t1200,25\tcafé\n1\tNA\tcup\n",
        '"time","x","label"\n"0,5","1200,25","café"\n"1","","cup"\n',
        'Gaze, "first" day,,\n,,\n Time , X , LABEL \n\n0.5 , 1200.25, café\n,,\n1, ,cup\n\n',
        "label,note,x,time,,\ncafé,a,1.20025E+03,.5,,\ncup,,#N/A,1,,\n",
        'time,x,label\n0.5,"1,200.25",cafe\u0301\n1,,cup\n',
        "time;x;label\n0,5;1.200,25;café\n1;;cup\n",
        "time;x;label\n0,5;1\u00a0200,25;café\n1;;cup\n",
        ",time,label,x\n0,0.5,café,1200.25\n1,1,cup\n",
        "time,x,label\n0.5,1200.25,café\n# second file\ntime,x,label\n1,,cup\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, tmp_path):
    rows = read(tmp_path, text)
    np.testing.assert_array_equal(rows["time"], [0.5, 1])
    np.testing.assert_array_equal(rows["x"], [1200.25, np.nan])
    assert rows["label"].tolist() == ["café", "cup"]


def test_between_semicolons_a_comma_before_three_digits_is_a_decimal_mark(tmp_path):
    assert read(tmp_path, "time;x;label\n9,814;1;cup\n")["time"] == [9.814]


def test_a_label_may_start_like_a_comment(tmp_path):
    assert read(tmp_path, "label,x,time\n#1,2,-3\n")["label"].tolist() == ["#1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column 'time', 'x', 'label'"),
        ("time,label\n1,cup\n", "no column 'x'"),
        ("time,x,X,label\n1,2,3,cup\n", "two columns named 'x'"),
        ("title\ntime,x,label\n\n1,left,cup\n", "line 4: 'x' is 'left'"),
        ("time,x,label\n,1,cup\n", "line 2: 'time' is ''"),
        ("time,x,label\n#DIV/0!,1,cup\n", "line 2: 'time' is '#DIV/0!'"),
        ("time,x,label\n0,5,12,25,cup\n", "line 2: more cells than the header"),
        ('time,x,label\n1,"1,200",cup\n', "decimals or thousands"),
        ("time;x;label\n0,5;1.200;cup\n", "one decimal mark"),
        ('time,x,label\n1,2,"cup\n2,3,cup\n', "Check its quotes"),
        ("time,x,label\n1,2,café\n".encode("cp1252"), "Save it as CSV UTF-8"),
        ("time,x,label\n1,2,cup\n".encode("utf-16"), "Save it as CSV UTF-8"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(content, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)
