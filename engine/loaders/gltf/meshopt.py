"""Decompresses the bufferViews that use EXT_meshopt_compression or KHR_meshopt_compression."""

from engine.core import limits
from engine.loaders.gltf.schema import Meshopt
from engine.resources.codecs.decoder_process import Job, decode_each

_BEST_RATIO = 1024  # of zeros, in version 1 of the vertex codec


def decompress(views: dict[int, tuple[Meshopt, memoryview]]) -> dict[int, memoryview | str]:
    """Return each bufferView's bytes, or what is wrong with it."""
    faults = {index: fault for index, view in views.items() if (fault := _fault_of(*view))}
    jobs = {
        index: Job(data, (entry.count, entry.byte_stride, entry.mode, entry.filter))
        for index, (entry, data) in views.items()
        if index not in faults
    }
    limits.DECOMPRESSED.check(sum(len(it.data) for it in jobs.values()))  # views may overlap
    results: dict[int, memoryview | str] = dict(faults)
    for index, result in zip(jobs, decode_each("meshopt", list(jobs.values())), strict=True):
        if isinstance(result, str):
            results[index] = f"its meshopt data cannot be decoded ({result})"
        else:
            results[index] = result["rows"].reshape(-1).view("u1").data
    return results


def _fault_of(entry: Meshopt, data: memoryview) -> str | None:
    size = entry.count * entry.byte_stride
    if size > _BEST_RATIO * len(data):
        return f"its meshopt data claims {size:,} bytes, but has only {len(data):,}"
    if entry.filter != "NONE" and entry.mode != "ATTRIBUTES":
        return f"its meshopt data is {entry.mode}, which can have no filter"
    return None
