import numpy as np
import pytest

from roomgaze.core.errors import InputError
from roomgaze.core.people import POSTURES, UNKNOWN_POSTURE
from roomgaze.files.tracks import COLUMNS, MAX_FRAME_ROWS, read_tracks
from roomgaze_tools.tracks import write_tracks

HEADER = "frame,time_s,person,x,y,z,yaw_deg,pitch_deg,target"
ROWS = [
    "0,0.0,zoë,1.5,-2.25,1.2,350.5,-4.0,tv",
    "1,0.1,zoë,1.5,-2.25,1.2,351.5,,bob",
    "1,0.1,bob,0.5,1.0,,10.0,2.0,none",
    "1,0.1,al,0.0,1.0,1.6,,,",
    "9,0.9,bob,0.5,1.0,,-10.0,2.0,zoë",
]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "tracks.csv").write_bytes(text.encode(encoding))
        return read_tracks(tmp_path / "tracks.csv")

    return read


def test_people_are_numbered_by_first_appearance_then_by_name_and_keep_their_ids(read):
    tracks = read(CLEAN)
    ticks = [(frame, time_s, people.ids.tolist()) for frame, time_s, people in tracks.ticks()]
    assert ticks == [(0, 0.0, [1]), (1, 0.1, [1, 2, 3]), (9, 0.9, [3])]
    assert tracks.names == ("zoë", "zoë", "al", "bob", "bob")
    assert tracks.target == ("tv", "bob", "", "none", "zoë")
    np.testing.assert_equal(tracks.yaw_deg, [350.5, 351.5, np.nan, 10, 350])
    np.testing.assert_equal(tracks.position_m[[0, 3]], [[1.5, -2.25, 1.2], [0.5, 1, np.nan]])


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), id="semicolons and decimal commas"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param("\N{BYTE ORDER MARK}" + CLEAN.replace("\n", "\r\n"), id="byte-order mark"),
        pytest.param(CLEAN.replace(HEADER, HEADER.upper()), id="letter case"),
        pytest.param(CLEAN.replace("\n", "\n\n,,,,,,,,\n"), id="empty rows"),
        pytest.param("Lounge, Tuesday; one person,,\n\n" + CLEAN, id="title row"),
        pytest.param("\n".join([HEADER, *sorted(ROWS, key=lambda row: row.split(",")[2])]), id="by person"),
        pytest.param(CLEAN.replace(",", " , "), id="spaces"),
        pytest.param(CLEAN.replace("\n", ",note\n"), id="another column"),
        pytest.param("\n".join(",".join(row.split(",")[::-1]) for row in [HEADER, *ROWS]), id="column order"),
    ],
)
def test_a_file_from_a_spreadsheet_reads_like_a_clean_one(read, text):
    np.testing.assert_equal(vars(read(text)), vars(read(CLEAN)))


def test_a_header_alone_is_nobody(read):
    tracks = read(HEADER.removesuffix(",target"))
    assert (len(tracks), list(tracks.ticks()), tracks.position_m.shape) == (0, [], (0, 3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + ROWS[2], "line 7: 'bob' is already in frame 1, on line 4"),
        ("Title\n\n" + CLEAN.replace("351.5", "left"), "line 5: yaw_deg is 'left', not a number"),
        (CLEAN.replace("351.5", "NaN"), "line 3: yaw_deg is 'NaN', not a number"),
        (CLEAN.replace("-4.0", "-inf"), "line 2: pitch_deg is '-inf', not a number"),
        (CLEAN.replace("-4.0", "120"), "line 2: pitch_deg is 120, beyond"),
        (CLEAN.replace("-2.25", "-2250"), "line 2: y is -2250, beyond"),
        (CLEAN.replace("1,0.1,al", "1,0.2,al"), "line 5: frame 1 is at 0.2 s here, but at 0.1 s on line 3"),
        (CLEAN.replace("9,0.9", "9,0.05"), "line 6: frame 9 is at 0.05 s, before frame 1"),
        (CLEAN.replace("9,0.9", "9.5,0.9"), "line 6: frame is 9.5"),
        (CLEAN.replace(",al,", ",,"), "line 5: person is empty"),
        (CLEAN.replace(".", ","), "line 2: 15 cells under 9 column names"),
        (CLEAN + "10,1.0,bob,0.5,1", "line 7: 5 cells under 9 column names"),
        (CLEAN.replace(",al,", ',"al,'), "line 5: a quotation mark"),
        (CLEAN.replace("yaw_deg", "yaw"), 'line 1: no column "yaw_deg"'),
        (CLEAN.replace("target", "x"), 'line 1: there are two columns "x"'),
        ("", "no line names the columns"),
        (
            HEADER + "".join(f"\n0,0,{i},0,0,0,0,0," for i in range(MAX_FRAME_ROWS + 1)),
            "more than 64 people",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_file_is_refused_in_one_line_that_names_the_place(read, text, message):
    with pytest.raises(InputError, match=f"^.*tracks.csv: .*{message}.*$"):
        read(text)


def test_another_encoding_or_a_missing_file_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read(CLEAN, "cp1252")
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        read_tracks(tmp_path / "gone.csv")


def test_posture_and_trunk_yaw_are_optional_columns_that_survive_a_round_trip(tmp_path):
    path = tmp_path / "tracks.csv"
    header = "frame,time_s,person,x,y,z,yaw_deg,pitch_deg,posture,trunk_yaw_deg"
    path.write_text(f"{header}\n0,0,ann,1,2,0.5,,,Lying,-90\n0,0,bo,2,2,1.2,10,0,,\n")
    write_tracks(path, read_tracks(path))
    ((_, _, people),) = read_tracks(path).ticks()
    assert people.posture.tolist() == [POSTURES.index("lying"), UNKNOWN_POSTURE]
    assert people.trunk_yaw_deg == pytest.approx([270, np.nan], nan_ok=True)

    path.write_text(f"{header}\n0,0,ann,1,2,0.5,,,kneeling,\n")
    with pytest.raises(InputError, match="line 2: posture is 'kneeling'"):
        read_tracks(path)


def test_speaking_is_a_chance_or_a_word(tmp_path):
    path, header = tmp_path / "tracks.csv", ",".join([*COLUMNS, "speaking"])
    rows = [f"0,0,p{n},{n},0,1,0,0,{cell}" for n, cell in enumerate(["1", "0.25", "FALSE", "Yes", ""])]
    path.write_text("\n".join([header, *rows]))
    ((_, _, people),) = read_tracks(path).ticks()
    assert people.speaking == pytest.approx([1, 0.25, 0, 1, np.nan], nan_ok=True)

    path.write_text(f"{header}\n0,0,ann,1,2,1,0,0,80\n")
    with pytest.raises(InputError, match="line 2: speaking is 80"):
        read_tracks(path)


def test_one_name_in_two_unicode_forms_is_one_person(tmp_path):
    whole, split = "Zo\u00eb", "Zoe\u0308"
    rows = [f"0,0,{whole},0,0,1,0,0,", f"1,1,{split},0,0,1,0,0,", f"1,1,Al,1,0,1,0,0,{split}"]
    (path := tmp_path / "t.csv").write_text("\n".join([",".join([*COLUMNS, "target"]), *rows]), "utf-8")
    tracks = read_tracks(path)
    assert (tracks.ids.tolist(), tracks.target[-1]) == ([1, 1, 2], whole)


def test_an_absurd_time_is_refused(tmp_path):
    (path := tmp_path / "t.csv").write_text(",".join(COLUMNS) + "\n0,1e308,Al,0,0,1,0,0")
    with pytest.raises(InputError, match="line 2: time_s is 1e308, which is no time"):
        read_tracks(path)
