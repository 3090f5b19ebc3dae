"""YOLO, padding, tiles, masks and tables of groups."""

import cv2
import numpy as np
import pytest
from support import picture, write_image, write_strips

from insuray.data.grabcut import grab_cut
from insuray.data.images import load_images
from insuray.data.marks import attach_masks, boxes_of, load_marks
from insuray.data.reading import Reader
from insuray.errors import UserError


@pytest.fixture
def strips(tmp_path):
    return write_strips(tmp_path / "strips")


def crops(folder, store, **options):
    return [(item.image, item.label) for item in Reader(store, **options).read(folder).items]


def test_padding_never_becomes_the_negative_class(strips, store):
    items = Reader(store, negative="intact").read(strips).items
    images = load_images(items, 16, store)
    assert sorted(np.unique(images.labels, return_counts=True)[1]) == [12, 24]
    assert (images.pixels.max(axis=3) < 4).mean(axis=(1, 2)).max() < 0.1


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace(" ", "\t ") + "\n\n",
        lambda text: text.replace("0 ", "0.0 ", 1).replace("\n", " 0.93\n"),
    ],
)
def test_labels_as_tools_save_them_give_the_same_crops(strips, store, saved):
    clean = crops(strips, store)
    for file in strips.glob("labels/*.txt"):
        file.write_bytes(saved(file.read_text()).encode())
    (strips / "data.yaml").unlink()
    (strips / "labels/classes.txt").write_bytes(b"missing_disc\r\n")
    assert crops(strips, store) == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [("0 0,5 0,5 0,1 1", "with a point"), ("0 120 16 30 32", "in pixels"), ("3 .5 .5 .1 1", "the class 3")],
)
def test_a_bad_label_is_named_with_its_line(strips, store, line, cause):
    (strips / "labels/000_0.txt").write_text(f"\n{line}")
    with pytest.raises(UserError, match=f"000_0.txt, line 2, .*{cause}"):
        Reader(store).read(strips)


def test_captions_beside_images_are_not_taken_for_labels(lab, store):
    (lab.data / "insulator/000_0.txt").write_text("1 glass insulator on a tower")
    assert len(Reader(store).read(lab.data).items) == 80


def test_a_tile_has_its_box_where_the_fault_is(strips, store):
    items = Reader(store, tiled=True).read(strips).items
    images, marks = load_images(items, 40, store), load_marks(items, 40, store)
    lefts = []
    for pixels, own, label in zip(images.pixels, marks, images.labels, strict=True):
        (box,) = boxes_of(own)
        red = np.flatnonzero((pixels[..., 0] > 200).any(axis=0))
        assert len(red) == 0 if label == "background" else abs(red.mean() - (box.left + box.right) / 2) < 1.5
        lefts.append(box.left)
    assert np.ptp(lefts) > 15


def test_a_polygon_is_its_own_mask(strips, store):
    (strips / "labels/000_0.txt").write_text("0 .4 0 .5 0 .5 1")
    items = Reader(store, tiled=True).read(strips).items[:1]
    (marks,) = load_marks(items, 80, store)
    inside = marks[boxes_of(marks)[0].region][..., 0] > 0
    assert inside.mean() == pytest.approx(0.5, abs=0.06) and inside[2, -2] and not inside[-2, 2]


def test_the_users_masks_are_used_and_those_that_lack_one_are_named(lab, store):
    mask = np.zeros((32, 32, 3), np.uint8)
    mask[:8] = 1
    write_image(lab.folder / "masks/insulator/000_0.png", mask)
    items, (note,) = attach_masks(Reader(store).read(lab.data).items, lab.folder / "masks")
    (masked,) = [item for item in items if item.mask]
    assert masked.path == "insulator/000_0.png" and "background/000_0.png" in note
    assert (load_marks([masked], 16, store)[0, :, 0, 0] > 0).tolist() == [True] * 4 + [False] * 12


@pytest.mark.parametrize("ends", [((0, 32), (63, 32)), ((0, 0), (63, 63)), ((32, 32), (32, 32))])
def test_grab_cut_finds_what_runs_through_the_middle(ends):
    truth = cv2.line(np.zeros((64, 64), np.uint8), *ends, 255, 24) > 0
    found = grab_cut(np.where(truth[..., None], picture("a", 2, 64), picture("a", 1, 64))) > 0
    assert (found & truth).sum() / (found | truth).sum() > 0.9


def test_grab_cut_gives_a_blank_image_some_mask():
    assert 0 < grab_cut(np.zeros((5, 9, 3), np.uint8)).mean() < 255


def test_a_table_joins_groups(lab):
    (table := lab.folder / "towers.csv").write_text(
        "path;group\ninsulator/000_0.png;A\ninsulator/007_1.png;A\n"
    )
    images = lab.study(r"data.group=^(\d+)_", f"data.groups={table}").dataset.table
    assert sorted({path[-9:-6] for path in images["path"][images["group"] == "000"]}) == ["000", "007"]


def test_the_glass_strips_give_every_fault_and_keep_each_tower_in_one_fold(lab, shared):
    table = lab.study(sweep="faults", data=str(shared / "glass")).dataset.table
    assert (table["label"] == "missing_disc").sum() == 48
    one_string = table[table["path"].str.contains("/0(?:08|09|1[0-5])_")]
    assert one_string["group"].nunique() == one_string["fold"].nunique() == 1
