import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import picture, write_classes, write_image

from insuray.data.reading import Reader
from insuray.data.splits import complete_split

GROUPED = r"data.group=^(\d+)_"


def write_voc(root, name, boxes):
    write_image(root / f"images/{name}.png", picture("background", int(name), 200))
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    objects = [
        f"<object><name>{kind}</name><bndbox>{corners.format(*box)}</bndbox></object>" for kind, box in boxes
    ]
    (root / "labels").mkdir(exist_ok=True)
    (root / f"labels/{name}.xml").write_text(f"<annotation>{''.join(objects)}</annotation>")


@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc")), min_size=1), st.integers(0, 9))
def test_no_group_lies_in_two_splits(rows, seed):
    table = pd.DataFrame(rows, columns=["group", "label"]).assign(
        split=None, id=lambda t: t.index.astype(str)
    )
    split = complete_split(table, {"val": 0.2, "test": 0.3}, seed)
    assert split.isin(["train", "val", "test"]).all()
    assert (split.groupby(table["group"]).nunique() == 1).all()


def test_named_groups_stay_together_and_each_split_gets_its_share(lab):
    dataset = lab.study(GROUPED).dataset
    assert dataset.table.groupby("group")["split"].nunique().max() == 1
    assert dataset.table["split"].value_counts().to_dict() == {"train": 48, "test": 20, "val": 12}
    assert not dataset.notes


def test_the_notes_say_when_no_groups_are_known(lab):
    assert "No groups are known" in lab.study().dataset.notes[0]


def test_a_mirrored_and_recompressed_copy_joins_its_original(lab):
    write_image(lab.data / "insulator/other.jpg", picture("insulator", 7)[:, ::-1].repeat(2, 0).repeat(2, 1))
    groups = lab.study().dataset.table.set_index("image")["group"]
    assert groups["insulator/other.jpg"] == groups["insulator/003_1.png"]
    assert groups.nunique() == 80


def test_a_given_split_is_kept_and_its_leaks_are_excluded(lab):
    shutil.rmtree(lab.data)
    write_classes(lab.data / "train", range(30))
    write_classes(lab.data / "test", range(30, 40))
    shutil.copy(lab.data / "test/insulator/016_0.png", lab.data / "train/insulator/leak.png")
    dataset = lab.study().dataset
    split = dataset.table.set_index("image")["split"]
    assert set(split[split == "test"].index) == {name for name in split.index if name.startswith("test/")}
    assert split["train/insulator/leak.png"] == "excluded"
    assert any("train/insulator/leak.png" in note for note in dataset.notes)


def test_folds_test_every_image_once_and_share_one_validation_set(lab):
    dataset = lab.study(GROUPED, "data.folds=3").dataset
    tested = np.concatenate([dataset.rows("test", fold) for fold in range(3)])
    assert sorted([*tested, *dataset.rows("val")]) == list(range(80))
    for fold in range(3):
        train, test = (set(dataset.table["group"][dataset.rows(split, fold)]) for split in ("train", "test"))
        assert train and not train & test


def test_boxes_become_patches_grouped_by_photo(tmp_path, store):
    for name in "123":
        write_voc(tmp_path, name, [("insulator", (10, 20, 120, 50)), ("defect", (30, 25, 40, 35))])
    items, notes, *_ = Reader(store).read(tmp_path)
    assert [(item.path, item.label) for item in items[:2]] == [
        ("images/1.png", "insulator"),
        ("images/1.png", "background"),
    ]
    for box in (item.box for item in items if item.label == "background"):
        assert box.left >= 120 or box.right <= 10 or box.top >= 50 or box.bottom <= 20
    assert "defect (3)" in notes[0]


def test_an_empty_class_is_refused(lab):
    (lab.data / "tower").mkdir()
    assert "tower holds no images" in lab.refusal()


def test_a_damaged_image_is_named(lab):
    (lab.data / "insulator/cut.jpg").write_bytes(b"\xff\xd8 no image")
    assert "cut.jpg" in lab.refusal()


def test_what_systems_leave_in_folders_is_passed_over(lab):
    for litter in ("insulator/._000_0.png", "insulator/Thumbs.db", ".DS_Store"):
        (lab.data / litter).write_bytes(b"x")
    assert len(lab.study(GROUPED).dataset.table) == 80


def test_a_study_folder_inside_the_data_is_refused(lab):
    lab.out = lab.data / "runs"
    assert "inside the data" in lab.refusal()
    assert not lab.out.exists()


@pytest.mark.parametrize("folder", ["cplid", "cplid-patches"])
def test_the_real_data_splits_by_photo(lab, shared, folder):
    table = lab.study(r"data.group=^(\d+)", data=str(shared / folder)).dataset.table
    used = table[table["split"] != "excluded"]
    assert set(used["label"]) == {"insulator", "background"}
    assert len(used) > 1500
    assert used.groupby("group")["split"].nunique().max() == 1
