"""Words to ids, asking the model about each word once.

A word that does not lie in its slot is a miss, and waits until the window ends. The misses are then looked
for among the spilled words, and the rest go to the model together, so that their waits for memory overlap.
Last, their values are spliced in among the hits.

A word's values are its ids. If the model is locating they are a count, then (id, start, end) for each token.
"""

import cython
from cython import NULL, address, bint, cast, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.tokenmill.kernels.base.memory import PADDING, Buffer
from cython.cimports.tokenmill.kernels.base.words import LONGEST_KEY
from cython.cimports.tokenmill.kernels.engine.output import Output
from cython.cimports.tokenmill.kernels.engine.sink import Sink, Words
from cython.cimports.tokenmill.kernels.engine.slots import Miss, Slots
from cython.cimports.tokenmill.kernels.models.model import Model, Place
from cython.cimports.tokenmill.kernels.stages.chain import Chain
from cython.cimports.tokenmill.kernels.stages.stage import DOCUMENT_END, TEXT, Passage, Span, Stage


@cython.final
@cython.cclass
class WordCache(Sink):
    """Holds at most `budget` bytes of words. `stages` run on each missed word before the model does."""

    def __init__(self, model: Model, stages: Chain, budget: size_t) -> None:
        self.model, self.stages = model, stages
        self.remembers = budget > 0 and not model.tables.get("random")
        self.slots = Slots(budget)
        if "preload_keys" in model.tables and self.remembers and stages.first is None:
            self.slots.preload(model.tables["preload_keys"], model.tables["preload_ids"], model.locating)
        self.hits, self.misses, self.endings = Buffer(), Buffer(), Buffer()
        self.sources, self.fresh, self.payloads, self.new_words = Buffer(), Buffer(), Buffer(), Stage({})

    def start(self, output: Output) -> cython.int:
        """Append to `output` from now on, and forget any window that an error left unsettled."""
        self.output = output
        self.hits.size = self.misses.size = self.endings.size = 0
        return 0

    def add_words(self, words: pointer[cython.const[Words]]) -> cython.int:
        return self.slots.look_up(words, self.hits, self.misses)

    def add_token(self, span: pointer[cython.const[Span]]) -> cython.int:
        cast(pointer[uint32_t], self.hits.extend(4))[0] = span.token
        return 0

    def end_document(self) -> cython.int:
        ending = cast(pointer[Ending], self.endings.extend(sizeof(Ending)))
        ending[0] = Ending(self.hits.size // 4, self.misses.size // sizeof(Miss))
        return 0

    def settle(self, passage: pointer[cython.const[Passage]]) -> cython.int:
        misses = cast(pointer[Miss], self.misses.data)
        count = self.misses.size // sizeof(Miss)
        if count:
            self.resolve(passage, misses, count)
        self.splice(misses, count)
        if count and self.remembers:
            self.slots.add(misses, cast(pointer[uint32_t], self.fresh.data), self.fresh.size // 4)
        self.hits.size = self.misses.size = self.endings.size = 0
        return 0

    def resolve(
        self, passage: pointer[cython.const[Passage]], misses: pointer[Miss], count: size_t
    ) -> cython.int:
        """Give every miss its values. `fresh` lists those that the model saw; repeats share its answer."""
        self.slots.find_spilled(misses, count)
        fresh = cast(pointer[uint32_t], self.fresh.reserve(4 * count))
        sources = cast(pointer[uint32_t], self.sources.reserve(8 * count))
        fresh_count: size_t = 0
        repeats: size_t = 0
        for index in range(count):
            miss = misses + index
            if miss.values:
                continue
            # An entry left from another window names the wrong word, and fails the comparison.
            earlier: size_t = min(self.recent[miss.hash % RECENT_WORDS], index)
            if _is_repeat(miss, misses + earlier) and self.remembers:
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

    def encode_fresh(self, passage: pointer[cython.const[Passage]], misses: pointer[Miss]) -> cython.int:
        fresh, count = cast(pointer[uint32_t], self.fresh.data), self.fresh.size // 4
        # Stages may turn a word into any number of spans, so then each word is a document.
        staged: bint = self.stages.first is not None
        self.new_words.spans.size = 0
        for index in range(count):
            start = misses[fresh[index]].word - passage.text
            end = start + misses[fresh[index]].size
            self.new_words.add_span(start, end, TEXT, 0)
            if staged:
                self.new_words.add_span(end, end, DOCUMENT_END, 0)
        words = Passage(passage.text, passage.size, NULL, 0, NULL)
        self.new_words.publish_spans(address(words))
        self.stages.run(address(words))
        self.model.encode(address(words))
        if self.model.locating:
            return self.pack_places(address(words), misses)
        ids = cast(pointer[uint32_t], self.model.ids.reserve(0))
        totals = cast(pointer[uint32_t], self.model.totals.data)
        done: uint32_t = 0
        for index in range(words.count):
            if not staged or words.spans[index].token == DOCUMENT_END:
                misses[fresh[0]].values, misses[fresh[0]].count = ids + done, totals[index] - done
                fresh, done = fresh + 1, totals[index]
        return 0

    def pack_places(self, words: pointer[cython.const[Passage]], misses: pointer[Miss]) -> cython.int:
        fresh = cast(pointer[uint32_t], self.fresh.data)
        ids = cast(pointer[uint32_t], self.model.ids.data)
        places = cast(pointer[Place], self.model.places.data)
        totals = cast(pointer[uint32_t], self.model.totals.data)
        out = cast(pointer[uint32_t], self.payloads.reserve(4 * words.count + 3 * self.model.ids.size))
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

    def splice(self, misses: pointer[cython.const[Miss]], count: size_t) -> cython.int:
        endings, ending_count = (
            cast(pointer[Ending], self.endings.data),
            self.endings.size // sizeof(Ending),
        )
        ends = cast(pointer[uint64_t], self.output.ends.extend(8 * ending_count))
        spliced: size_t = 0
        index: size_t = 0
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
        hits = cast(pointer[uint32_t], self.hits.reserve(0))
        out = cast(pointer[uint32_t], self.output.values.extend(4 * (hit_count + spliced)))
        done: size_t = 0
        for index in range(count):
            out = _append(out, hits + done, misses[index].place - done)
            out = _append(out, misses[index].values, misses[index].count)
            done = misses[index].place
        _append(out, hits + done, hit_count - done)
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _append(
    out: pointer[uint32_t], values: pointer[cython.const[uint32_t]], count: size_t
) -> pointer[uint32_t]:
    """Most runs fit one fixed-size move, which the padding of both buffers allows."""
    memcpy(out, values, PADDING)
    if 4 * count > PADDING:
        memcpy(out, values, 4 * count)
    return out + count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_repeat(miss: pointer[cython.const[Miss]], other: pointer[cython.const[Miss]]) -> bint:
    """One branch settles nearly all words."""
    keys_differ = (miss.key.low ^ other.key.low) | (miss.key.high ^ other.key.high)
    if keys_differ | (miss.size ^ other.size) | (miss == other):
        return False
    return miss.size <= LONGEST_KEY or not memcmp(miss.word, other.word, miss.size)
