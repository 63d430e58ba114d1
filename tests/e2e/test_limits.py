"""Each limit is refused by name within 1 GB of memory. `make bench-limits` shows how soon."""
import functools
import re
from pathlib import Path

import pytest
from oversized import OVERSIZED, cap_memory


@functools.cache
def has_asan(binary):
    """ASan reserves terabytes of addresses, so it cannot start under the cap."""
    return b"__asan_init" in Path(binary).read_bytes()


@pytest.mark.parametrize("name", OVERSIZED)
def test_a_limit_is_refused_by_name(jsl, name):
    case = OVERSIZED[name]
    case.write(jsl.folder)
    result = jsl(*case.command.split(), status=1, preexec_fn=None if has_asan(jsl.binary) else cap_memory)
    assert re.search(f"error.*({case.limit})", result.err), result.err[:1000]
    assert result.out == ""
