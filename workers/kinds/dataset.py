"""Reading a data set's files into the lines that it keeps."""

import numpy as np

from app.domain.lines import Lines
from app.domain.reading import Profile
from app.store import datasets
from app.store.bundles import Bundle
from workers.kinds.context import TaskContext
from workers.reading import ReadLimits, read_baskets


def work(task: TaskContext) -> Profile:
    dataset, settings = task.dataset, task.store.settings
    limits = ReadLimits(
        max_unpacked_bytes=settings.max_unpacked_bytes,
        max_nesting=settings.max_nesting,
        max_line_bytes=settings.max_line_bytes,
        threads=task.threads,
    )
    [file] = dataset.files
    upload = Bundle(task.store, dataset.id, "upload").open(file.value, file.size)
    with task.stage("read"), upload:
        baskets, profile = read_baskets(upload, dataset.options, limits)
        rows = np.arange(1, len(baskets) + 1)
        lines = Lines(baskets.offsets, baskets.items, baskets.names, baskets.item_counts, rows)
        datasets.put_lines(task.draft, lines)
    task.loaded[dataset.id] = lines
    return profile
