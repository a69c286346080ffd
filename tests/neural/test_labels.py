import numpy as np
import pytest

from blackwell_exact.errors import InputError
from blackwell_exact.files.labels import read_inputs, read_labels
from blackwell_exact.samples import Labels

WORDS = ["sea cat", "dog", "dog", "sea cat"]


def read(folder, source, text):
    (folder / source.partition(":")[0]).write_text(text, encoding="utf-8")
    return read_labels(folder / source).tolist()


@pytest.mark.parametrize(
    "source, text",
    [
        ("y.txt", "label\nsea cat\ndog\ndog\nsea cat\n"),
        ("y.csv", "sea cat\ndog\ndog\nsea cat"),
        ("y.csv", '\ufeff"x"\r\n"sea cat"\r\n"dog"\r\n"dog"\r\n"sea cat"\r\n'),
        ("y.csv", ",0\n0,sea cat\n1,dog\n2,dog\n3,sea cat\n"),
        ("y.CSV", "file;Label\na,b;sea cat\nc;dog\nd;dog\ne;sea cat\n;\n"),
        ("y.csv", "sep=;\nPets;\n\nid;label\n1;sea cat\n2;dog\n3;dog\n4;sea cat"),
        ("y.csv", "# Source: a shelter\nlabel\nsea cat\ndog\ndog\nsea cat"),
        ("y.tsv:kind", "label\tkind\n1\tsea cat\n1\tdog\n2\tdog\n2\tsea cat\n"),
    ],
)
def test_labels_as_people_save_them(source, text, tmp_path):
    assert read(tmp_path, source, text) == WORDS


def test_whole_numbers_read_as_in_an_array_file(tmp_path):
    np.savetxt(tmp_path / "y.txt", [10, 2, -1, 10, 0])
    assert read_labels(tmp_path / "y.txt").tolist() == [10, 2, -1, 10, 0]
    assert read(tmp_path, "y.csv", "y\n1.0\n2\n1\n2\n") == [1, 2, 1, 2]
    assert read(tmp_path, "y.txt", "1\n1.000\n1\n1.000") == ["1", "1.000"] * 2
    assert read(tmp_path, "y.txt", "01\n1\n01\n1") == ["01", "1", "01", "1"]


@pytest.mark.parametrize(
    "source, text, message",
    [
        ("y.csv", "file,kind\na,cat\n", "the columns 'file', 'kind'; choose one"),
        ("y.csv:knd", "file,kind\na,cat\n", "did you mean 'kind'"),
        ("y.csv:y", "y,y\na,cat\n", "two columns are headed 'y'"),
        ("y.csv", "id,label\n1,cat\n2,\n3,cat\n", "line 3 is empty"),
        ("y.csv", "Pets\nid,kind\n1,cat\n", "line 2 has 2 cells but line 1 has 1"),
        ("y.txt", "1\nnan\n1\n", "line 2: nan is a missing label"),
        ("y.csv", "id,label\n", "only one line"),
        ("y.txt", "\n", "no labels"),
    ],
)
def test_mistakes_are_named(source, text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, source, text)


def test_labels_typed_in_two_ways_get_a_note():
    labels = Labels(("Sea cat", "dog", "sea\xa0cat"), np.arange(3))
    assert labels.notes() == ["The labels 'Sea cat' and 'sea\\xa0cat' were kept apart."]


def test_a_label_is_not_taken_for_a_heading_or_split_at_a_mark(tmp_path):
    assert read(tmp_path, "y.csv", "n\ny\nn\ny") == ["n", "y"] * 2
    assert read(tmp_path, "y.csv", "label\na;b\nc\na;b") == ["a;b", "c", "a;b"]


def test_inputs_are_texts_or_images_beside_the_file(tmp_path):
    (tmp_path / "d.csv").write_text('text,label,photo\n"NA, or\nnot",1,a.PNG\nNA,2,b/c.jpg\n')
    assert read_inputs(tmp_path / "d.csv") == ["NA, or\nnot", "NA"]
    assert read_inputs(tmp_path / "d.csv:photo") == [tmp_path / "a.PNG", tmp_path / "b/c.jpg"]
