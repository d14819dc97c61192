from libc.stdint cimport uint16_t, uint32_t, uint64_t

cdef struct Merge:
    uint64_t pair  # The left id in the high half.
    uint32_t rank
    uint32_t product

cdef struct Bucket:
    uint16_t pilot
    uint16_t marks  # The `mark_of` each of its pairs.

cdef struct Pairs:
    const Merge* merges
    const Bucket* buckets
    uint64_t multiplier
    uint64_t bucket_count
    uint64_t slot_count

cdef inline uint64_t bucket_of(const Pairs* pairs, uint64_t pair) noexcept nogil:
    return (pair * pairs.multiplier >> 32) * pairs.bucket_count >> 32

cdef inline uint32_t mark_of(const Pairs* pairs, uint64_t pair) noexcept nogil:
    return pair * pairs.multiplier >> 36 & 15

cdef inline uint64_t slot_of(const Pairs* pairs, uint64_t pair, uint64_t pilot) noexcept nogil:
    return ((pair * pairs.multiplier ^ pilot << 16) * pairs.multiplier >> 32) * pairs.slot_count >> 32

cdef inline const Merge* find_merge(const Pairs* pairs, uint64_t pair) noexcept nogil:
    # The only slot that the pair can be in; the caller compares `pair`. Most absent pairs get slot 0, at hand.
    cdef const Bucket* bucket = pairs.buckets + bucket_of(pairs, pair)
    return pairs.merges + (slot_of(pairs, pair, bucket.pilot) & -<uint64_t>(bucket.marks >> mark_of(pairs, pair) & 1))

cdef Pairs open_pairs(dict tables) except *
