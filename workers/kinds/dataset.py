"""Reading a data set's files into the table that it keeps."""

from app.domain.errors import MismatchedFilesError
from app.domain.reading import Profile
from app.domain.records import Dataset
from app.store import datasets
from app.store.records import find
from workers.datasets.building import Built, build
from workers.kinds.context import TaskContext
from workers.reading import ReadLimits


def work(task: TaskContext) -> Profile:
    dataset, settings = task.dataset, task.store.settings
    limits = ReadLimits(
        max_unpacked_bytes=settings.max_unpacked_bytes,
        max_nesting=settings.max_nesting,
        max_line_bytes=settings.max_line_bytes,
        threads=task.threads,
    )
    with task.stage("read"):
        files = [(file.filename, task.upload(file)) for file in dataset.files]
        catalog = task.upload(dataset.catalog) if dataset.catalog else None
        built = build(files, dataset.options, limits, catalog, _base(task))
        datasets.put_lines(task.draft, built.lines, built.catalog)
    task.loaded[dataset.id] = built.lines
    return built.profile


def _base(task: TaskContext) -> Built | None:
    if not task.dataset.base_id:
        return None
    base = find(task.store, Dataset, task.dataset.base_id, task.dataset.owner)
    assert base.profile
    if base.format == 1 and base.profile.read_as.layout != "baskets" and task.dataset.files:
        raise MismatchedFilesError(
            "An earlier release stored the base without its columns and keys, so no file can be "
            "matched to it. Upload its file again, together with the new ones."
        )
    lines = datasets.get_lines(task.store, base.id)
    return Built(lines, base.profile, datasets.get_catalog(task.store, base.id))
