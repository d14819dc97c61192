from libc.stdint cimport uint32_t, uint64_t

cpdef enum:
    ID_BITS = 21
    NO_RANK = (1 << ID_BITS) - 1
    PILOT_BITS = 10

cdef struct Merge:
    uint32_t left
    uint32_t right
    uint32_t rank
    uint32_t product

# A slot is a pair above its rank. Unless every rank is also the product, the product follows it.
ctypedef uint64_t Slot

cdef struct Pairs:
    const Slot* slots
    const uint32_t* buckets  # A pilot in the low bits, and above it the marks of the bucket's pairs.
    const uint32_t* marks  # Two bits for each value of a byte.
    uint64_t multiplier
    uint64_t bucket_count
    uint64_t slot_count
    uint64_t has_products

cdef inline uint64_t pair_of(uint64_t left, uint64_t right) noexcept nogil:
    return left << ID_BITS | right

cdef inline uint64_t bucket_of(const Pairs* pairs, uint64_t pair) noexcept nogil:
    return (pair * pairs.multiplier >> 32) * pairs.bucket_count >> 32

cdef inline uint32_t marks_of(const Pairs* pairs, uint64_t pair) noexcept nogil:
    return pairs.marks[pair * pairs.multiplier >> 32 & 0xFF]

cdef inline uint64_t place_of(const Pairs* pairs, uint64_t pair, uint32_t bucket) noexcept nogil:
    return <uint32_t>(<uint32_t>(pair * pairs.multiplier >> 24) * bucket) * pairs.slot_count >> 32

cdef inline const Slot* find_slot(const Pairs* pairs, uint64_t pair) noexcept nogil:
    # The only slot that the pair can be in. Most absent pairs get the first, which is at hand.
    cdef uint32_t bucket = pairs.buckets[bucket_of(pairs, pair)]
    cdef uint64_t is_marked = marks_of(pairs, pair) & ~bucket == 0
    return pairs.slots + (place_of(pairs, pair, bucket) << pairs.has_products & -is_marked)

cdef inline uint32_t rank_in(const Slot* slot, uint64_t pair) noexcept nogil:
    # NO_RANK if the slot holds another pair.
    cdef uint64_t difference = slot[0] ^ pair << ID_BITS
    return min(difference, <uint64_t>NO_RANK)

cdef inline uint32_t product_in(const Pairs* pairs, const Slot* slot) noexcept nogil:
    return slot[pairs.has_products] & NO_RANK

cdef Pairs open_pairs(dict tables) except *
