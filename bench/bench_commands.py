"""Every command once, in the small lived-in home of the tests, over the start-up floor."""

import statistics
import sys
from functools import partial

from harness import FLOOR, ROOT, seconds, within

sys.path.append(str(ROOT / "tests"))

from everyday import READERS, WRITERS, call, furnish
from mock_model import MockModel

RUNS = 7


def rows(bench):
    floor = bench.job(*FLOOR)
    with MockModel() as mock:
        new_home = furnish(bench.folder, mock)
        for name, line in sorted((READERS | WRITERS).items()):
            rounds = [(seconds(job(new_home(), line)), seconds(floor)) for _ in range(RUNS)]
            times = map(statistics.median, zip(*rounds, strict=True))
            yield within(name, *times, "start-up floor", None)


def job(tav, line):
    args, stdin = call(tav, line)
    by_default = {} if "embed" in args else {"TAV_EMBED_MODEL": ""}  # Search goes by words alone.
    return partial(tav.run, *args, stdin=stdin, env=by_default)
