"""The merges of a BPE model, in a perfect hash table: a lookup is two reads and no branch.

Pairs fall into small buckets. Each bucket has a pilot, a number chosen so that its pairs land in free slots.
It also has two marks for each of its pairs, so that most absent pairs need no second read.
"""

import cython
from cython import address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.words import random_seed

from tokenmill.tables import Section

PAIRS_PER_BUCKET = 3
MARKS = declare(uint32_t[256])


@cython.cfunc
def _fill_marks() -> cython.void:
    choices = [1 << high | 1 << low for high in range(32 - PILOT_BITS) for low in range(high)]
    for index in range(256):
        MARKS[index] = choices[index % len(choices)] << PILOT_BITS


_fill_marks()


def open_pairs(tables: Section) -> Pairs:
    has_products: uint64_t = tables["has_products"]
    return Pairs(
        cast(pointer[Slot], address_of(tables["merges"])),
        cast(pointer[uint32_t], address_of(tables["buckets"])),
        address(MARKS[0]),
        tables["multiplier"],
        size_of(tables["buckets"]) // sizeof(uint32_t),
        size_of(tables["merges"]) // sizeof(Slot) >> has_products,
        has_products,
    )


def store_pairs(rows: object) -> Section:
    """The tables for an array of `Merge` rows, no two of which have the same pair."""
    merges = cast(pointer[Merge], address_of(rows))
    count: size_t = size_of(rows) // sizeof(Merge)
    has_products: bint = False
    for index in range(count):
        has_products |= merges[index].rank != merges[index].product
    while True:
        slots, buckets = Buffer(), Buffer.of_size(sizeof(uint32_t) * (count // PAIRS_PER_BUCKET + 1))
        size = (count + count // 8 + 1) * sizeof(Slot) << has_products
        memset(slots.extend(size), 0xFF, size)
        tables = {"merges": slots, "buckets": buckets, "multiplier": random_seed().low | 1}
        tables["has_products"] = has_products
        if _fill(open_pairs(tables), merges, count):
            return tables


@cython.cfunc
@cython.exceptval(-1, check=False)
def _fill(pairs: Pairs, merges: pointer[Merge], count: size_t) -> bint:
    """Place the largest buckets first. False if this multiplier leaves one without a pilot."""
    memory = Buffer()
    sizes = cast(
        pointer[uint32_t], memory.reserve_zeros(4 * (2 * pairs.bucket_count + count) + pairs.slot_count)
    )
    heads = sizes + pairs.bucket_count
    links = heads + pairs.bucket_count  # Each bucket is a list of indexes plus one.
    taken = cast(pointer[uint8_t], links + count)
    largest: uint32_t = 0
    for index in range(count):
        bucket = bucket_of(address(pairs), pair_of(merges[index].left, merges[index].right))
        links[index], heads[bucket] = heads[bucket], index + 1
        sizes[bucket] += 1
        largest = max(largest, sizes[bucket])
    members = declare(Merge[32])
    if largest > 32:
        return False
    for size in range(largest, 0, -1):
        for bucket in range(pairs.bucket_count):
            if sizes[bucket] == size:
                link = heads[bucket]
                for index in range(size):
                    members[index], link = merges[link - 1], links[link - 1]
                if not _place(address(pairs), bucket, members, size, taken):
                    return False
    return True


@cython.cfunc
@cython.exceptval(check=False)
def _place(
    pairs: pointer[Pairs], bucket: uint64_t, members: pointer[Merge], size: size_t, taken: pointer[uint8_t]
) -> bint:
    places, keys = declare(uint64_t[32]), declare(uint64_t[32])
    marks: uint32_t = 0
    for index in range(size):
        keys[index] = pair_of(members[index].left, members[index].right)
        marks |= marks_of(pairs, keys[index])
    for entry in range(marks, marks + (cast(uint64_t, 1) << PILOT_BITS)):
        placed: size_t = 0
        while placed < size:
            places[placed] = place_of(pairs, keys[placed], entry)
            if taken[places[placed]]:
                break
            taken[places[placed]] = True
            placed += 1
        if placed == size:
            cast(pointer[uint32_t], pairs.buckets)[bucket] = entry
            for index in range(size):
                slot = cast(pointer[Slot], find_slot(pairs, keys[index]))
                slot[pairs.has_products] = members[index].product
                slot[0] = keys[index] << ID_BITS | members[index].rank
            return True
        for index in range(placed):
            taken[places[index]] = False
    return False
