import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlabel.config.file_check import fault_of

PLAIN = "datasets:\n  é: {images: a, masks: b}\n"
LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.encode("utf-16"), "line 1: this is not UTF-8"),
        (PLAIN.encode("cp1252"), "line 2: this is not UTF-8"),
        ("a: 1\n".encode("utf-16-le"), "line 1: this has a control character"),
        (b"a: 1\nb: &x\n  c: *x\n", "line 3: *x lies inside &x"),
        (b"a: 1\nb: " + b"[" * 5000 + b"]" * 5000, "line 2: this is nested more than"),
        (b'{"a":\n\t' + b"[" * 5000 + b"]" * 5000 + b"}", "line 2: this is nested more than"),
        (LAUGHS.encode(), "the file stands for more than 1,000,000 values"),
        (b"a:\n  images: *.png\n", "line 2: YAML takes a leading * for a reference"),
        (b"a:\n  images: *raw\n", "line 2: YAML takes a leading * for a reference"),
        (b"a:\n\tb: 1\n", "line 2: YAML allows no tab here"),
        (b"a: [1, 2\nb: 3\n", "flow sequence from line 1"),
        (b"a: 2024-13-45\n", "Put it in quotes"),
        (b"# nothing\n", "holds no keys"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_and_the_line_are_named(content, message, tmp_path):
    (tmp_path / "mine.yaml").write_bytes(content)
    assert message in fault_of(tmp_path / "mine.yaml")


@pytest.mark.parametrize("text", [PLAIN, "\ufeff" + PLAIN, '{\n\t"a": 1\n}', "a: &x {b: 1}\nc: {<<: *x}\r\n"])
def test_what_snakemake_loads_passes(text, tmp_path):
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    assert fault_of(tmp_path / "mine.yaml") is None


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"a1 \n\t:-[]{},&*!#?|'\"%", ": ", "!!int ", "<<", "---"]), max_size=20))
def test_any_text_passes_or_is_named(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzzed.yaml"
    path.write_text("".join(pieces))
    assert (fault_of(path) or str(path)).startswith(str(path))
