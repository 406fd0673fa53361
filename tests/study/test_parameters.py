import json

import pytest

from goldless import InputError
from goldless.paths import NOTEBOOKS
from goldless.study import steps
from goldless.study.parameters import (
    BUILT_IN_PROFILES,
    checked,
    declared_by,
    declared_in,
    load_profile,
)

DECLARED = declared_in("""
flag: bool = True
ks: list[Count] = [1]
rate: Rate = 0.1
limit: Limit = 5
name: Name = "x"
language: Language = "pt"
""")


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("flag", "false", False),
        ("ks", "[1,5]", [1, 5]),
        ("rate", "1e-3", 0.001),
        ("rate", 1, 1.0),
        ("limit", "null", None),
        ("limit", "010", 10),
        ("name", "007", "007"),
        ("name", "no", "no"),
    ],
)
def test_values_get_their_declared_type(name, given, expected):
    assert repr(checked({name: given}, DECLARED)[name]) == repr(expected)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        *[("limit", value) for value in ["0", "1.5", "many", True, ""]],
        *[("flag", "perhaps"), ("ks", "[1,"), ("ks", "3"), ("rate", "nan"), ("language", "de")],
    ],
)
def test_wrong_values_are_refused(name, given):
    with pytest.raises(InputError, match=f"parameter {name} cannot be"):
        checked({name: given}, DECLARED)


@pytest.mark.parametrize("name", BUILT_IN_PROFILES)
def test_built_in_profiles_are_valid_and_only_the_sample_reads_the_sample(name):
    declared = declared_by(*steps.NEEDS)
    defaults = {name: parameter.default for name, parameter in declared.items()}
    values = checked(defaults | load_profile(name).parameters, declared)
    assert ("sample:" in json.dumps(values)) == (name == "sample")


def test_notebooks_agree_on_shared_parameters_and_are_saved_without_outputs():
    all_parameters = declared_by(*steps.NEEDS)
    for notebook in steps.NEEDS:
        assert declared_by(notebook).items() <= all_parameters.items()
        cells = json.loads((NOTEBOOKS / f"{notebook}.ipynb").read_bytes())["cells"]
        assert not any(cell.get("outputs") for cell in cells)


def test_every_parameter_is_documented():
    page = (NOTEBOOKS.parent / "docs/parameters.md").read_text("utf-8")
    assert [name for name in declared_by(*steps.NEEDS) if f"`{name}`" not in page] == []
