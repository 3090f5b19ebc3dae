"""One set of labels, as each tool saves it."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import picture, write_classes, write_image

from insuray.data import decoding, files
from insuray.data.decoding import decode
from insuray.data.duplicates import find_copies
from insuray.data.images import Images, load_images
from insuray.data.reading import Reader
from insuray.errors import UserError

BOXES = {"杆 1": [(20, 30, 60, 70)], "b": [(100, 10, 130, 50), (10, 60, 40, 90)], "c": []}


def photos(root):
    for number, name in enumerate(BOXES):
        write_image(root / f"images/{name}.png", picture("background", number, 200)[:100])
    return root


def voc(root, boxes=BOXES, size=(200, 100)):
    for name, own in boxes.items():
        corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
        objects = "".join(
            f"<object><name>gap</name><bndbox>{corners.format(*box)}</bndbox></object>" for box in own
        )
        stated = "<size><width>{}</width><height>{}</height></size>".format(*size)
        (root / f"{name}.xml").write_text(f"<annotation>{stated}{objects}</annotation>")


def coco(root):
    tree = {
        "images": [
            {"id": name, "file_name": f"D:\\old\\{name}.PNG", "width": 0, "height": 0} for name in BOXES
        ],
        "categories": [{"id": 7, "name": "gap"}],
        "annotations": [
            {"image_id": name, "category_id": 7, "bbox": [x0, y0 + 0.2, x1 - x0, y1 - y0], "segmentation": []}
            for name, own in BOXES.items()
            for x0, y0, x1, y1 in own
        ],
    }
    (root / "instances.json").write_text(json.dumps(tree), "utf-8-sig")


def labelme(root):
    for name, own in BOXES.items():
        shapes = [{"label": "gap", "shape_type": "rectangle", "points": [box[2:], box[:2]]} for box in own]
        (root / f"images/{name}.json").write_text(json.dumps({"shapes": shapes, "imagePath": "stale.jpg"}))


def table(root):
    rows = [f"{name}.png;gap;{';'.join(map(str, box))}" for name, own in BOXES.items() for box in own]
    (root / "boxes.csv").write_text("\r\n".join(["filename;class;xmin;ymin;xmax;ymax", *rows, "c.png;;;;;"]))


def crops(root, store, **options):
    return [(item.image, item.label, item.split) for item in Reader(store).read(root, **options).items]


@pytest.mark.parametrize("write", [coco, labelme, table])
def test_every_layout_of_boxes_gives_the_same_crops(tmp_path, store, write):
    voc(photos(tmp_path / "voc"))
    write(photos(tmp_path / "other"))
    assert crops(tmp_path / "other", store) == crops(tmp_path / "voc", store) != []


def test_two_layouts_are_ambiguous_only_if_they_differ(tmp_path, store):
    voc(root := photos(tmp_path / "data"))
    coco(root)
    agreed = crops(root, store)
    voc(root, {"c": [(5, 5, 30, 30)]})
    with pytest.raises(UserError, match=r"voc, coco\. .*data\.format"):
        crops(root, store)
    assert crops(root, store, format="coco") == crops(root / "instances.json", store) == agreed


def test_the_split_that_lists_give_is_kept(tmp_path, store):
    voc(root := photos(tmp_path / "data"))
    (root / "test.txt").write_text("b\n")
    assert {image[:8] for image, _, split in crops(root, store) if split == "test"} == {"images/b"}


@pytest.mark.parametrize(
    ("turn", "stored"),
    [(5, Image.TRANSPOSE), (6, Image.ROTATE_90), (7, Image.TRANSVERSE), (8, Image.ROTATE_270)],
)
@pytest.mark.parametrize("drawn_on", ["upright", "stored"])
def test_boxes_stay_on_their_object_when_exif_turns_the_photo(tmp_path, store, turn, stored, drawn_on):
    pixels = np.full((100, 200, 3), 60, np.uint8)
    pixels[30:70, 20:60] = 250
    (exif := Image.Exif())[274] = turn
    (root := tmp_path / "data").mkdir()
    (saved := Image.fromarray(pixels).transpose(stored)).save(root / "a.JPG", exif=exif)
    seen = saved if drawn_on == "stored" else Image.fromarray(pixels)
    voc(root, {"a": [seen.point(lambda value: value > 200).getbbox()]}, seen.size)
    assert Reader(store).read(root).items[0].box == (16, 26, 64, 74)


def test_boxes_of_a_photo_that_was_resized_since_are_refused(tmp_path, store):
    voc(photos(tmp_path), size=(400, 200))
    with pytest.raises(UserError, match="drawn on 400×200"):
        crops(tmp_path, store)


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK", "I;16"])
def test_every_mode_of_image_gives_the_same_pixels(tmp_path, mode):
    grey = picture("a", 3)[..., 0]
    image = Image.fromarray(grey * np.uint16(257)) if mode == "I;16" else Image.fromarray(grey).convert(mode)
    image.save(tmp_path / "a.tif")
    assert (decode(tmp_path / "a.tif") == grey[..., None]).all()


def test_a_large_jpeg_decoded_small_looks_the_same_and_a_huge_one_is_refused(tmp_path, monkeypatch):
    Image.fromarray(picture("insulator", 1)).resize((1200, 900), Image.BICUBIC).save(
        file := tmp_path / "a.jpg"
    )
    quick, whole = decode(file, 32), decode(file)
    assert (
        len(quick) == 225
        and np.abs(decoding.resize(quick, 32) - decoding.resize(whole, 32).astype(int)).max() < 4
    )
    monkeypatch.setattr(decoding, "MOST_PIXELS", 10**6)
    with pytest.raises(UserError, match=r"a\.jpg has 1200×900 pixels"):
        decode(file)


@pytest.fixture
def listed(lab):
    """Its images lie in one folder, and a table labels them."""
    rows = []
    (lab.data / "all").mkdir()
    for number, file in enumerate(sorted(lab.data.glob("*/*.png"))):
        photo = int(file.name[:3])
        rows.append((f"all/{number}.png", file.parent.name, photo // 2, "Test" if photo > 15 else ""))
        file.rename(lab.data / rows[-1][0])
    return pd.DataFrame(rows, columns=["Image", "Label", "group", "split"])


@pytest.mark.parametrize("name", ["labels.csv", "labels.parquet"])
def test_a_manifest_gives_labels_groups_and_splits(lab, listed, name):
    (listed.to_csv if name.endswith("csv") else listed.to_parquet)(lab.data / name, index=False)
    found = lab.study().dataset.table.set_index("path").loc[listed["Image"]].reset_index()
    assert found["label"].tolist() == listed["Label"].tolist()
    assert found["group"].tolist() == listed["group"].astype(str).tolist()
    assert (found["split"] == "test").tolist() == (listed["split"] == "Test").tolist()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("lost.png,insulator,,", "'lost.png', which is not there"),
        ("all/0.png,insulator,0,", "an earlier row as 'background, 0'"),
        ("all/0.png,Background,0,", "Spell them alike"),
        ("all/0.png,background,0,dev", "the split 'dev'"),
    ],
)
def test_a_bad_row_is_named_with_its_line(lab, listed, row, cause):
    (lab.data / "labels.csv").write_text(listed.to_csv(index=False) + row)
    with pytest.raises(UserError, match=f"line 82, .*{cause}"):
        lab.study()


def test_a_manifest_that_contradicts_the_class_folders_is_ambiguous(lab):
    (lab.data / "old.csv").write_text(
        "path,label\ninsulator/000_0.png,background\ninsulator/000_1.png,insulator"
    )
    with pytest.raises(UserError, match="manifest, folders"):
        lab.study()


def test_the_negatives_of_a_defect_show_the_same_slanting_string(tmp_path, store):
    pixels = np.full((400, 400, 3), 90, np.uint8)
    pixels[np.abs(np.subtract(*np.indices((400, 400)))) < 12] = 250
    write_image(tmp_path / "data/a.png", pixels)
    (tmp_path / "data/a.txt").write_text("0 .5 .5 1 1\n1 .3 .3 .08 .08")
    items = Reader(store, positive="1").read(tmp_path / "data").items
    assert [item.label for item in items] == ["1", "background", "background"]
    assert (load_images(items[:2], 9, store).pixels[:, 4, 4] == 250).all()


def test_copies_are_found_among_thousands():
    rng = np.random.default_rng(0)
    pixels = rng.integers(40, 200, (6000, 32, 32, 3), np.uint8)
    pixels[-100:] = pixels[:100, :, ::-1] + rng.integers(18, size=(100, 32, 32, 1), dtype=np.uint8)
    images = Images(pixels, np.full(6000, "a"), np.arange(6000).astype(str))
    assert [pair for pair in find_copies(images, images) if pair[0] < pair[1]] == [
        (at, 5900 + at) for at in range(100)
    ]


def test_kept_hashes_are_those_of_the_bytes_and_follow_a_change(tmp_path, monkeypatch):
    images = sorted(write_classes(tmp_path / "data", range(2)).glob("*/*"))
    plain = files.content_ids(tmp_path, images)
    monkeypatch.setattr(files, "_WORTH_KEEPING", 0)
    assert files.content_ids(tmp_path, images) == plain
    with monkeypatch.context() as patch:
        patch.setattr(files, "read_bytes", None)
        assert files.content_ids(tmp_path, images) == plain
    shutil.copy(images[1], images[0])
    assert files.content_ids(tmp_path, images) == [plain[1], *plain[1:]]
