"""How much the harness does: little by default, and all of it with LORE_TEST_PROFILE=long."""

import os

import pytest

LONG = os.environ.get("LORE_TEST_PROFILE") == "long"
only_long = pytest.mark.skipif(not LONG, reason="slow, so only with LORE_TEST_PROFILE=long")
SEED = int(os.environ.get("LORE_TEST_SEED", "1"))

OPERATIONS = int(os.environ.get("LORE_TEST_OPERATIONS", 1000 if LONG else 50))
# For each scenario.
KILLS = 25 if LONG else 2
FULL_DISKS = 8 if LONG else 1
READ_ONLY_TARGETS = 8 if LONG else 1

DAMAGES = 40 if LONG else 4  # rounds of corrupt files, and documents given to a bad model
CROWDS = 5 if LONG else 1  # runs of the sixteen writers
