import gc
import multiprocessing
import signal
import subprocess
import sys
import threading
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import tokenmill

TEXTS = [f"Document {number}: naïve 文字 {number**3:x} " * (number % 400) for number in range(600)]


@pytest.fixture(scope="module")
def tokenizer():
    return tokenmill.load("cl100k_base")


def encode_all(tokenizer):
    return tokenizer.encode_batch(TEXTS).ids.tobytes()


def test_eight_threads_share_a_tokenizer(tokenizer):
    expected = tokenizer.encode_batch(TEXTS, threads=1).tolist()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(tokenizer.encode, TEXTS)) == expected
        assert len(set(pool.map(encode_all, [tokenizer] * 8))) == 1


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_a_child_gives_equal_ids_after_a_batch(tokenizer, method):
    expected = encode_all(tokenizer)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert (
            pool.apply_async(tokenmill.Tokenizer.encode_batch, [tokenizer, TEXTS]).get(60).ids.tobytes()
            == expected
        )


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_fork_during_a_batch(tokenizer):
    expected, stop = encode_all(tokenizer), threading.Event()

    def keep_busy():
        while not stop.is_set():
            encode_all(tokenizer)

    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        for _ in range(5):
            child = multiprocessing.get_context("fork").Process(
                target=lambda: sys.exit(encode_all(tokenizer) != expected)
            )
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                child.start()
            child.join(60)
            assert child.exitcode == 0
    finally:
        stop.set()
        busy.join()


def test_a_list_that_changes_during_a_batch(tokenizer):
    texts = [text + "!" for text in TEXTS]
    expected = tokenizer.count_batch(texts)
    clearing = threading.Timer(0.002, texts.clear)
    clearing.start()
    assert tokenizer.count_batch(texts) in (expected, [])
    clearing.join()


def test_calls_leave_memory_and_reference_counts_flat(tokenizer):
    text = "hello wörld <|endoftext|>" + str(1)

    def work():
        for _ in range(3000):
            tokenizer.decode(tokenizer.encode(text))
            tokenizer.count(text, special="match")
            tokenizer.encode_batch([text]).tolist()
            with pytest.raises(tokenmill.SpecialTokenError):
                tokenizer.encode(text, special="refuse")
        gc.collect()
        return [sys.getrefcount(each) for each in (text, tokenizer, tokenizer.encode("hello")[0])]

    counts = work()
    tracemalloc.start()
    try:
        assert work() == counts
        assert tracemalloc.get_traced_memory()[0] < 20_000
    finally:
        tracemalloc.stop()


def test_a_string_keeps_no_utf8_copy(tokenizer):
    text = "é" * 1000 + str(1)
    size = sys.getsizeof(text)
    tokenizer.encode(text)
    assert sys.getsizeof(text) == size


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("texts", ["['word ' * 10**6] * 10**6", "['a' * 10**8] * 100"])
def test_ctrl_c_stops_a_batch_that_would_take_hours(texts):
    program = (
        f"import tokenmill; t = tokenmill.load('gpt2'); x = {texts}; print(flush=True); t.count_batch(x)"
    )
    process = subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    try:
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=10)[1]
    finally:
        process.kill()
