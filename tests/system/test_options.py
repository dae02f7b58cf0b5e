"""What the options of every program have in common."""

import pytest

from harness.process import cli


@pytest.mark.parametrize("typed", ["20", "20s", " 20.5 ", "20000ms", "1m", "1 MIN"])
def test_seconds_as_people_type_them(served, typed):
    assert served("mi210").cli("arch", "--timeout", typed).stdout == "gfx90a\n"


@pytest.mark.parametrize("typed", ["", " ", "-1", "nan", "2,5", "5 parsecs", "1000001"])
def test_what_is_no_number_of_seconds(typed):
    assert "--timeout takes a number of seconds" in cli("arch", "--timeout", typed, status=2).stderr
