"""The floor of reading a gzip-packed dataset."""

import os
import zlib
from concurrent.futures import ThreadPoolExecutor

import h5py
from harness import seconds


def inflate_seconds(path, *names):
    """zlib on all cores, on chunks that are already in memory."""
    chunks = []
    with h5py.File(path) as file:
        for dataset in (file[name] for name in names):
            corners = ([side.start for side in box] for box in dataset.iter_chunks())
            chunks += [dataset.id.read_direct_chunk(corner)[1] for corner in corners]
    cores = len(os.sched_getaffinity(0))

    def inflate(core):
        for chunk in chunks[core::cores]:
            zlib.decompress(chunk, bufsize=4 * len(chunk))

    with ThreadPoolExecutor(cores) as pool:
        return seconds(lambda: list(pool.map(inflate, range(cores))))
