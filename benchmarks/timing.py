"""One fresh process of the race: `timing.py LIBRARY TOKENIZER CORES [CALL=SAMPLE]...`.

Prints the seconds that importing, loading and a first encode took, then those of each call's first pass over
its sample, with a digest of tokenmill's results. It imports next to nothing, so that the load is timed whole.
"""

import marshal
import os
import sys
from time import perf_counter, process_time

from contestants import OPENERS

CHECK_EVERY = 8
WARM_UP = "Warm up, ça va? 你好 1234"


def time_call(call, job, inputs, clock):
    """The seconds, and what the call gave for the inputs that are checked."""
    if job == "batch":
        call([WARM_UP])
        start = clock()
        result = call(inputs)
        return clock() - start, lambda: [result[at] for at in range(0, len(inputs), CHECK_EVERY)]
    start = clock()
    for item in inputs:
        call(item)
    return clock() - start, lambda: list(map(call, inputs[::CHECK_EVERY]))


def digest(results):
    import hashlib

    return hashlib.sha256(repr(results).encode()).hexdigest()


def main(library, tokenizer, cores, *requests):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-int(cores) :])
    os.environ["RAYON_NUM_THREADS"] = cores
    # Several requests mean scouting, which goes by processor time so that a busy machine does not mislead it.
    clock = process_time if len(requests) > 1 else perf_counter
    start = clock()
    calls = OPENERS[library](tokenizer)
    calls["encode"](WARM_UP)
    report = {"load": clock() - start}
    for request in requests:
        name, sample = request.split("=", 1)
        if name in calls:
            with open(sample, "rb") as file:
                inputs = marshal.loads(file.read())
            report[request], checked = time_call(calls[name], name.partition("/")[0], inputs, clock)
            if library == "tokenmill":
                report["digest"] = digest(checked())
    import json

    print(json.dumps(report), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
