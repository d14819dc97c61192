"""Words to ids, asking the model about each word once.

A short word with few ids is found in a direct-mapped array of slots, by a loop with no branch. Every other
word is a miss, and waits until the window ends. The misses then go together to a table that holds any word,
and those that it lacks go together to the model, so that their waits for memory overlap. Last, their ids are
spliced in among the hits.

A word's values are its ids. If the model is locating they are a count, then (id, start, end) for each token.
"""

import cython
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.tokenmill.kernels.chain import Chain
from cython.cimports.tokenmill.kernels.memory import PADDING, Buffer
from cython.cimports.tokenmill.kernels.model import Model, Place
from cython.cimports.tokenmill.kernels.native import load64, prefetch, store64
from cython.cimports.tokenmill.kernels.sink import Sink, Words
from cython.cimports.tokenmill.kernels.stage import DOCUMENT_END, TEXT, Passage, Span, Stage
from cython.cimports.tokenmill.kernels.words import (
    KEY_MASKS,
    LONGEST_KEY,
    Lookup,
    WordTable,
    hash_key,
    key_of,
)

MOST_SLOTS = 1 << 16
LONGEST_REMEMBERED = cython.declare(uint32_t, 256)


@cython.final
@cython.cclass
class Output:
    """The values of some documents, and the `count` at the end of each. When `counting`, no value is kept."""

    def __init__(self, counting: cython.bint, expected: cython.size_t = 0) -> None:
        self.counting = counting
        self.values, self.ends = Buffer(), Buffer()
        self.values.reserve(0 if counting else 4 * expected)

    def mark_end(self) -> None:
        store64(self.ends.extend(8), self.count)

    def take(self, other: Output) -> None:
        """Move the contents of `other` to the end of this."""
        with cython.nogil:
            memcpy(self.values.extend(other.values.size), other.values.data, other.values.size)
            ends = cython.cast(cython.pointer[uint64_t], self.ends.extend(other.ends.size))
            for index in range(other.ends.size // 8):
                ends[index] = self.count + load64(other.ends.data + 8 * index)
        self.count += other.count
        other.count = other.values.size = other.ends.size = 0


@cython.final
@cython.cclass
class WordCache(Sink):
    """Holds at most `budget` bytes of words. `stages` run on each missed word before the model does."""

    def __init__(self, model: Model, stages: Chain, budget: cython.size_t) -> None:
        self.model, self.stages = model, stages
        self.remembers = budget > 0 and not model.tables.get("random")
        slot_bits = max(min(MOST_SLOTS, budget // 4 // cython.sizeof(Slot)), 2).bit_length() - 1
        self.slot_shift = 64 - slot_bits
        self.slot_memory = Buffer()
        self.slots = cython.cast(
            cython.pointer[Slot], self.slot_memory.extend(cython.sizeof(Slot) << slot_bits)
        )
        self.budget = budget - min(budget, self.slot_memory.size)
        self.table = WordTable()
        # Pages cost nothing until they are touched, and records that never move are never held twice.
        self.table.records = cython.cast(cython.pointer[uint32_t], self.table.own_records.reserve(budget))
        self.hits, self.misses, self.endings = Buffer(), Buffer(), Buffer()
        self.sources, self.fresh, self.payloads, self.new_words = Buffer(), Buffer(), Buffer(), Stage({})

    def start(self, output: Output) -> cython.int:
        """Append to `output` from now on, and forget any window that an error left unsettled."""
        self.output = output
        self.hits.size = self.misses.size = self.endings.size = 0
        return 0

    def add_words(self, words: cython.pointer[cython.const[Words]]) -> cython.int:
        self.hits.reserve(self.hits.size + 4 * INLINE_VALUES * words.count)
        first: cython.size_t = 0
        while first < words.count:
            count: cython.size_t = min(words.count - first, PROBES)
            self.aim(words.text, words.starts + first, words.ends + first, count)
            miss_count = self.probe(count)
            misses = cython.cast(cython.pointer[Lookup], self.misses.extend(miss_count * cython.sizeof(Lookup)))
            for index in range(miss_count):
                word = first + cython.cast(uint32_t, self.missed[index])
                misses[index].word = words.text + words.starts[word]
                misses[index].size = words.ends[word] - words.starts[word]
                misses[index].place = self.missed[index] >> 32
            first += count
        return 0

    def aim(
        self,
        text: cython.pointer[cython.const[uint8_t]],
        starts: cython.pointer[cython.const[uint32_t]],
        ends: cython.pointer[cython.const[uint32_t]],
        count: cython.size_t,
    ) -> cython.void:
        """Work out each word's key and slot, and start fetching the slot."""
        slots, shift, seed = self.slots, self.slot_shift, self.table.seed
        masks = cython.address(KEY_MASKS[0])
        for index in range(count):
            key = key_of(text + starts[index], ends[index] - starts[index], masks)
            slot = slots + (hash_key(key, seed) >> shift)
            prefetch(slot)
            self.probes[index] = Probe(key.low, slot, key.high)

    def probe(self, count: cython.size_t) -> cython.size_t:
        """Append the values of the hits. Returns the number of misses, each in `missed` with its place."""
        hits = cython.cast(cython.pointer[uint32_t], self.hits.data)
        place: uint64_t = self.hits.size // 4
        miss_count: cython.size_t = 0
        for index in range(count):
            slot = self.probes[index].slot
            differences = (slot.key.low ^ self.probes[index].low) | (slot.key.high ^ self.probes[index].high)
            miss: uint64_t = differences != 0
            last = load64(slot.values + 2)
            store64(hits + place, load64(slot.values))
            store64(hits + place + 2, last << 8 >> 8)
            self.missed[miss_count] = place << 32 | index
            miss_count += miss
            place += last >> 56 & (miss - 1)
        self.hits.size = 4 * place
        return miss_count

    def add_token(self, span: cython.pointer[cython.const[Span]]) -> cython.int:
        cython.cast(cython.pointer[uint32_t], self.hits.extend(4))[0] = span.token
        return 0

    def end_document(self) -> cython.int:
        ending = cython.cast(cython.pointer[Ending], self.endings.extend(cython.sizeof(Ending)))
        ending[0] = Ending(self.hits.size // 4, self.misses.size // cython.sizeof(Lookup))
        return 0

    def settle(self, passage: cython.pointer[cython.const[Passage]]) -> cython.int:
        misses = cython.cast(cython.pointer[Lookup], self.misses.data)
        count = self.misses.size // cython.sizeof(Lookup)
        if count:
            self.resolve(passage, misses, count)
        self.splice(misses, count)
        if count and self.remembers:
            self.remember(misses, count)
        self.hits.size = self.misses.size = self.endings.size = 0
        return 0

    def resolve(
        self,
        passage: cython.pointer[cython.const[Passage]],
        misses: cython.pointer[Lookup],
        count: cython.size_t,
    ) -> cython.int:
        """Give every miss its values. `fresh` lists those that the model saw; repeats share its answer."""
        self.table.find(misses, count)
        fresh = cython.cast(cython.pointer[uint32_t], self.fresh.reserve(4 * count))
        sources = cython.cast(cython.pointer[uint32_t], self.sources.reserve(8 * count))
        fresh_count: cython.size_t = 0
        repeats: cython.size_t = 0
        for index in range(count):
            miss = misses + index
            if miss.values:
                continue
            # An entry left from another window names the wrong word, and fails the comparison.
            earlier = self.recent[miss.hash % RECENT_WORDS]
            if (
                earlier < index
                and misses[earlier].hash == miss.hash
                and misses[earlier].size == miss.size
                and not memcmp(misses[earlier].word, miss.word, miss.size)
                and self.remembers
            ):
                sources[2 * repeats], sources[2 * repeats + 1] = index, earlier
                repeats += 1
            else:
                self.recent[miss.hash % RECENT_WORDS] = fresh[fresh_count] = index
                fresh_count += 1
        self.fresh.size = 4 * fresh_count
        if fresh_count:
            self.encode_fresh(passage, misses)
        for index in range(repeats):
            miss, source = misses + sources[2 * index], misses + sources[2 * index + 1]
            miss.values, miss.count = source.values, source.count
        return 0

    def encode_fresh(
        self, passage: cython.pointer[cython.const[Passage]], misses: cython.pointer[Lookup]
    ) -> cython.int:
        fresh, count = cython.cast(cython.pointer[uint32_t], self.fresh.data), self.fresh.size // 4
        # Stages may turn a word into any number of spans, so then each word is a document.
        staged: cython.bint = self.stages.first is not None
        self.new_words.spans.size = 0
        for index in range(count):
            start = misses[fresh[index]].word - passage.text
            end = start + misses[fresh[index]].size
            self.new_words.add_span(start, end, TEXT, 0)
            if staged:
                self.new_words.add_span(end, end, DOCUMENT_END, 0)
        words = Passage(passage.text, passage.size, cython.NULL, 0, cython.NULL)
        self.new_words.publish_spans(cython.address(words))
        self.stages.run(cython.address(words))
        self.model.encode(cython.address(words))
        if self.model.locating:
            return self.pack_places(cython.address(words), misses)
        ids = cython.cast(cython.pointer[uint32_t], self.model.ids.reserve(0))
        totals = cython.cast(cython.pointer[uint32_t], self.model.totals.data)
        done: uint32_t = 0
        for index in range(words.count):
            if not staged or words.spans[index].token == DOCUMENT_END:
                misses[fresh[0]].values, misses[fresh[0]].count = ids + done, totals[index] - done
                fresh, done = fresh + 1, totals[index]
        return 0

    def pack_places(
        self, words: cython.pointer[cython.const[Passage]], misses: cython.pointer[Lookup]
    ) -> cython.int:
        fresh = cython.cast(cython.pointer[uint32_t], self.fresh.data)
        ids = cython.cast(cython.pointer[uint32_t], self.model.ids.data)
        places = cython.cast(cython.pointer[Place], self.model.places.data)
        totals = cython.cast(cython.pointer[uint32_t], self.model.totals.data)
        out = cython.cast(
            cython.pointer[uint32_t], self.payloads.reserve(4 * words.count + 3 * self.model.ids.size)
        )
        done: uint32_t = 0
        for index in range(words.count):
            start = words.spans[index].start
            out[0] = totals[index] - done
            misses[fresh[index]].values, misses[fresh[index]].count = out, 1 + 3 * out[0]
            out += 1
            for token in range(done, totals[index]):
                out[0], out[1], out[2] = ids[token], places[token].start - start, places[token].end - start
                out += 3
            done = totals[index]
        return 0

    def splice(self, misses: cython.pointer[cython.const[Lookup]], count: cython.size_t) -> cython.int:
        endings, ending_count = (
            cython.cast(cython.pointer[Ending], self.endings.data),
            self.endings.size // cython.sizeof(Ending),
        )
        ends = cython.cast(cython.pointer[uint64_t], self.output.ends.extend(8 * ending_count))
        spliced: cython.size_t = 0
        index: cython.size_t = 0
        for document in range(ending_count + 1):
            while index < (endings[document].misses if document < ending_count else count):
                spliced += misses[index].count
                index += 1
            if document < ending_count:
                ends[document] = self.output.count + endings[document].hits + spliced
        hit_count = self.hits.size // 4
        self.output.count += hit_count + spliced
        if self.output.counting:
            return 0
        hits = cython.cast(cython.pointer[uint32_t], self.hits.reserve(0))
        out = cython.cast(cython.pointer[uint32_t], self.output.values.extend(4 * (hit_count + spliced)))
        done: cython.size_t = 0
        for index in range(count):
            out = _append(out, hits + done, misses[index].place - done)
            out = _append(out, misses[index].values, misses[index].count)
            done = misses[index].place
        _append(out, hits + done, hit_count - done)
        return 0

    def remember(self, misses: cython.pointer[cython.const[Lookup]], count: cython.size_t) -> cython.int:
        for index in range(count):
            miss = misses + index
            if (miss.size <= LONGEST_KEY) & (miss.count <= INLINE_VALUES):
                key = key_of(miss.word, miss.size, KEY_MASKS)
                slot = self.slots + (hash_key(key, self.table.seed) >> self.slot_shift)
                slot.key = key
                store64(slot.values, load64(miss.values))
                store64(
                    slot.values + 2,
                    load64(miss.values + 2) << 8 >> 8 | cython.cast(uint64_t, miss.count) << 56,
                )
        if self.table.footprint(self.fresh.size // 4) > self.budget:
            self.table.clear(self.table.bits)
        for index in range(self.fresh.size // 4):
            miss = misses + cython.cast(cython.pointer[uint32_t], self.fresh.data)[index]
            if miss.size <= LONGEST_REMEMBERED:
                self.table.add(miss)
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _append(
    out: cython.pointer[uint32_t], values: cython.pointer[cython.const[uint32_t]], count: cython.size_t
) -> cython.pointer[uint32_t]:
    """Most runs fit one fixed-size move, which the padding of both buffers allows."""
    memcpy(out, values, PADDING)
    if 4 * count > PADDING:
        memcpy(out, values, 4 * count)
    return out + count
