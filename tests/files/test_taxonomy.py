"""Reading genre trees from YAML and tables, and writing them as YAML."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphtag.errors import InputError, LimitError
from graphtag.loaders.genres.taxonomy import check_tree, read_taxonomy, to_yaml
from graphtag.names import label_key

TREE = {"Rock": (), "Punk": ("Rock",), "Oi": ("Punk",), "Jazz": (), "Fusion": ("Jazz", "Rock")}
SHAPES = {
    "mapping.yaml": "Rock:\n  Punk:\n    Oi:\n  Fusion: ~\nJazz:\n  fusion: {}\n",
    "lists.yml": "\ufeff- Rock:\r\n    - Punk: [Oi]\r\n    - Fusion\r\n- Jazz: Fusion\r\n",
    "repeated key.yaml": "Rock: [Fusion]\nPunk: [Oi]\nRock: [Punk]\n---\nJazz: [Fusion]\n",
    "wrapped.yaml": "genres:\n  Rock: [&f Fusion, {Punk: [Oi]}]\n  Jazz: [*f]\n",
    "placeholder.yaml": "Rock: [Fusion, {Other: [Punk]}]\nPunk: [Oi]\nJazz: [Fusion, Unknown]\n",
    "records.json": '[{"name": "Rock", "id": 1, "children": [{"name": "Punk", "children": ["Oi"]},'
    ' "Fusion"]}, {"name": "Jazz", "subgenres": ["Fusion"]}]',
    "ids.csv": "genre_id,#tracks,parent,title\n3,9,2,Oi\n1,9,0,Rock\n2,9,1,Punk\n"
    "4,9,0,Jazz\n5,1,1,Fusion\n5,1,4,Fusion",
    "pandas.csv": "ID;Name;Parent ID\n0;Rock;\n2000;Punk;0.0\n3;Oi;2.000\n"
    "4;Jazz;NULL\n5;Fusion;0.0\n6;Fusion;4.0",
    "names.tsv": "My tree\n\ngenre\tparent\nPunk\tRock\nOi\tpunk\nFusion\tRock\nFusion\tJazz\n",
    "placeholder.csv": "id,name,parent\n1,Rock,\n2,Other,1\n3,Punk,2\n"
    "4,Oi,3\n5,Jazz,\n6,Fusion,5\n6,Fusion,1",
    "named ids.csv": "id,parent\nRock,\nPunk,Rock\nOi,Punk\nJazz,\nFusion,Jazz\nFusion,Rock\n",
}


def read(folder, text, name="tree.yaml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_taxonomy(str(folder / name))


@pytest.mark.parametrize("name", SHAPES)
def test_the_usual_shapes(tmp_path, name):
    assert read(tmp_path, SHAPES[name], name) == TREE


def test_a_windows_code_page_is_read_with_a_notice(tmp_path, caplog):
    assert list(read(tmp_path, "Pop:\n  - Variété française".encode("cp1252"))) == [
        "Pop",
        "Variété française",
    ]
    assert "is not Unicode" in caplog.text


def test_names_stay_text(tmp_path):
    tree = read(tmp_path, "No: [On, 1980, 2.10, 1:30, 0x1F, R&B, 2001-01-01]")
    assert list(tree) == ["No", "On", "1980", "2.10", "1:30", "0x1F", "R&B", "2001-01-01"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.yaml", "Rock:\n  Punk:\n    - rock\n", "cycle: Rock > Punk > Rock"),
        ("t.csv", "id,name,parent\n1,A,2\n2,B,1\n", "cycle: . > . > ."),
        ("t.csv", "id,name,parent\n1,A,\n2,B,7\n", "line 3: no row has the parent's id, '7'"),
        ("t.csv", "id,name,parent\n1,A,\n1,B,\n", "line 3: the id 1"),
        ("t.csv", "id,name,parent\n1,A,\n2,,1\n", "line 3: .*no name"),
        ("t.csv", "id,parent,label_en\n1,,A\n2,1,B\n", "no column called name"),
        ("t.csv", "a,b\n1,2\n", "name and parent"),
        ("t.yaml", "Rock:\n\t- Punk\n", "line 2: .*not tabs"),
        ("t.yaml", "Rock:\n  Punk\n  Metal\n", "line 2: several lines"),
        ("t.yaml", "- Rock\n  - Punk\n", "line 1: several lines"),
        ("t.yaml", "Rock\nJazz\n", "not a tree"),
        ("t.yaml", "- {id: 2, name: Punk, parent: 1}", "nest genres"),
        ("t.yaml", "# nothing\n", "no genres"),
    ],
)
def test_refusals_name_their_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, name)


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
TOO_MUCH = {
    "nesting": "[" * 100_000,
    "chain": "".join(f"g{n}: [g{n + 1}]\n" for n in range(32)),
    "laughs": LAUGHS,
    "loop": "a: &a [*a]",
    "aliases": "a: &a x\nb: [" + "*a, " * 1001 + "]",
    "entries": "".join(f"- g{n}\n" for n in range(20_001)),
    "size": "#" * 1_000_001,
    "name": "- " + "x" * 201,
}


@pytest.mark.parametrize("kind", TOO_MUCH)
def test_limits(tmp_path, kind):
    with pytest.raises(LimitError, match="limit"):
        read(tmp_path, TOO_MUCH[kind])


def test_the_deepest_tree_allowed_reads_back(tmp_path):
    tree = {f"g{n}": (f"g{n - 1}",) if n else () for n in range(32)}
    assert read(tmp_path, to_yaml(tree)) == tree
    with pytest.raises(LimitError):
        check_tree(tree | {"one more": ("g31",)})


AWKWARD = [
    "No",
    "null",
    "~",
    "<<",
    "name",
    "genres",
    "1.0",
    "a: b",
    "#1",
    "- x",
    "*a",
    "É",
    "'",
    "w " * 99 + "w",
]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(AWKWARD), min_size=1, unique=True), st.randoms(use_true_random=False))
def test_yaml_reads_back_the_same(tmp_path_factory, names, chance):
    tree = {
        name: tuple(sorted(chance.sample(names[:index], chance.randint(0, min(index, 2))), key=label_key))
        for index, name in enumerate(names)
    }
    assert read(tmp_path_factory.getbasetemp(), to_yaml(tree)) == tree
