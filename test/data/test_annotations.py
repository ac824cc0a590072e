import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manet_ros.data.annotations import parse_box, read_boxes, write_boxes

ROWS = [[10.5, 20, 30, 40], [11, 21.25, 31, 41]]
SAVED = {
    "commas": "10.5,20,30,40\n11,21.25,31,41\n",
    "tabs and CRLF": "10.5\t20\t30\t40\r\n11\t21.25\t31\t41\r\n\r\n",
    "spaces": " 10.5  20 30 40 \n\n11 21.25 31 41",
    "spaced commas": "10.5, 20, 30, 40,\n11, 21.25, 31, 41,",
    "decimal commas": "10,5;20;30;40\n11;21,25;31;41",
    "quoted": '"10.5","20","30","40"\n"11","21.25","31","41"',
    "quoted decimal commas": '"10,5",20,30,40\n11,"21,25",31,41',
    "header": "X,Y,Width,Height\n10.5,20,30,40\n11,21.25,31,41",
    "columns in another order": "frame,w,h,x,y\n1,30,40,10.5,20\n2,31,41,11,21.25",
    "frames sorted as text": "frame,x,y,w,h\n10,11,21.25,31,41\n9,10.5,20,30,40",
    "an empty column": "x1,y1,x2,y2,note\n10.5,20,40.5,60,\n11,21.25,42,62.25,",
    "named corners": "xmin,ymin,xmax,ymax\n10.5,20,40.5,60\n11,21.25,42,62.25",
    "named centres": "cx,cy,w,h\n25.5,40,30,40\n26.5,41.75,31,41",
    "NumPy's header": "# x1 y1 x2 y2\n# more\n10.5 20 40.5 60\n11 21.25 42 62.25",
    "pandas' header": "0,1,2,3\n10.5,20,30,40\n11,21.25,31,41",
    "corners from zero": "x0,y0,x1,y1\n10.5,20,40.5,60\n11,21.25,42,62.25",
    "units": "xtl (px),ytl (px),xbr [px],ybr [px]\n10.5,20,40.5,60\n11,21.25,42,62.25",
    "spelled centres": "x_center,y_center,width,height\n25.5,40,30,40\n26.5,41.75,31,41",
    "the picture's size": "file,width,height,xmin,ymin,xmax,ymax\n"
    "a.jpg,640,480,10.5,20,40.5,60\nb.jpg,640,480,11,21.25,42,62.25",
    "both sizes": "width,height,x,y,w,h\n640,480,10.5,20,30,40\n640,480,11,21.25,31,41",
    "names with spaces": "X min,Y min,X max,Y max\n10.5,20,40.5,60\n11,21.25,42,62.25",
    "a row of units": "tl_x,tl_y,br_x,br_y\npx,px,px,px\n10.5,20,40.5,60\n11,21.25,42,62.25",
    "a remark": "# format: x1,y1,x2,y2 in pixels\n10.5,20,40.5,60\n11,21.25,42,62.25",
    "an unnamed label": "# x y w h\n10.5 20 30 40 car\n11 21.25 31 41 car",
    "a remark on the header": "x1 y1\tx2 y2, # corners\n10.5 20 40.5 60\n11 21.25 42 62.25",
    "a remark on the source": "x,y,w,h\n# format: x1,y1,x2,y2\n10.5,20,30,40\n11,21.25,31,41",
    "a remark in prose": "# each row is x y w h\na.jpg 10.5 20 30 40\nb.jpg 11 21.25 31 41",
    "a marked box": "width,height,bbox_x,bbox_y,bbox_width,bbox_height\n"
    "640,480,10.5,20,30,40\n640,480,11,21.25,31,41",
    "a spare corner": "x,y,width,height,x1,y1\n10.5,20,30,40,40,60\n11,21.25,31,41,42,62",
    "MOT": "frame,id,bb_left,bb_top,bb_width,bb_height,conf,vis\n"
    "1,1,10.5,20,30,40,1,1\n2,1,11,21.25,31,41,1,1",
    "spreadsheet": "sep=;\n10.5;20;30;40\n;;;\n11;21.25;31;41",
    "file names": "0001.jpg,10.5,20,30,40\n0002.jpg,11,21.25,31,41",
    "labels": "10.5 20 30 40 car\n11 21.25 31 41 red car",
    "a named label": "frame,label,x1,y1,x2,y2\n1,car,10.5,20,40.5,60\n2,car,11,21.25,42,62.25",
    "comments": "# boxes\n1.05e1,20,30,40 # first\n11,21.25,31,41",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(tmp_path, text, encoding):
    (path := tmp_path / "truth.txt").write_bytes(text.encode(encoding))
    assert read_boxes(path).tolist() == ROWS


def test_unknown_column_names_are_remarked_on(tmp_path, caplog):
    (path := tmp_path / "truth.txt").write_text("links,oben,rechts,unten\n1,2,3,4")
    assert read_boxes(path).tolist() == [[1, 2, 3, 4]] and "taken as x,y,w,h" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "6,3;31,3;31,65;6,65",
        "(6,3) (31,3) (31,65) (6,65)",
        "6 3 31 3 6 65 31 65",
        "6,9,25,3,31,59,12,65",
    ],
    ids=["CVAT's", "bracketed", "row by row", "turned"],
)
def test_four_corners(tmp_path, text):
    (path := tmp_path / "truth.txt").write_text(text)
    assert read_boxes(path).tolist() == [[6, 3, 25, 62]]


def test_an_unlabelled_frame_keeps_its_row(tmp_path):
    (path := tmp_path / "truth.txt").write_text("1,2,3,4\nNaN,NaN,NaN,NaN\nNA,NA,NA,NA\n5,6,7,8")
    assert np.isnan(read_boxes(path)).all(axis=1).tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no boxes"),
        ("1,2,3,4\n1,2,3", "line 2: 3 numbers"),
        ("1,2,3,4\n1,2,x,4", "line 2: 'x' is no number"),
        ("1,2,x,4\n1,2,3,4", "line 1: 'x' is no number"),
        ("car,1,2,3,4\ncar,1,2,x,4", "line 2: 3 numbers"),
        ("label,x1,y1,x2,y2\nred car,1,2,3,4", "line 2: its values do not match the header"),
        ("frame,x,y,w,h\n1,10,20,30,", "a column that has no values"),
        ("1,2,3,4,5", "5 numbers a row"),
        ("1,1,216,143,15,22,1,0", "no corners of a box"),
        ("1,200\t20\t30\t40", "decimals or thousands"),
        ("10,5;20;30;40\n1.200;20;30;40", "decimals or thousands"),
        ("1,2,3,4\n#DIV/0!,2,3,4", "line 2: .#DIV/0!. is no number"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    (path := tmp_path / "truth.txt").write_text(text)
    with pytest.raises(ValueError, match=rf"truth\.txt.*{message}"):
        read_boxes(path)


any_box = st.tuples(*[st.floats(-500, 5000)] * 2, *[st.floats(1, 5000)] * 2)


@given(st.lists(any_box, min_size=1, max_size=5), st.booleans())
def test_both_written_forms_round_trip(tmp_path_factory, rows, corners):
    write_boxes(path := tmp_path_factory.mktemp("boxes") / "out.txt", np.array(rows), corners)
    assert read_boxes(path) == pytest.approx(np.array(rows), abs=0.002)


@given(any_box, st.sampled_from([",", ", ", " ", ";", "\t"]))
def test_a_typed_box(box, separator):
    assert parse_box(separator.join(map(repr, box))).tolist() == list(box)


@given(st.text('0123456789,;. \n-enaN"#', max_size=40))
def test_any_text_gives_boxes_or_a_message(tmp_path_factory, text):
    (path := tmp_path_factory.mktemp("text") / "truth.txt").write_text(text)
    try:
        assert read_boxes(path).shape[1] == 4
    except ValueError as error:
        assert str(path) in str(error)
