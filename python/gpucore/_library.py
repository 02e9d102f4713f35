"""libgpucore through ctypes, which releases the GIL in each call."""

import ctypes
import functools
import os
import weakref
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy

CPU = -1  # in the place of a GPU's number
FLOATS_AS_NUMPY = 1
ALIGNMENT = 256
KEY_TYPES = {numpy.dtype(name): number for number, name in enumerate(["u4", "i4", "f4", "u8", "i8", "f8"], 1)}


class Sized(ctypes.Structure):
    """A struct that starts with its size, so it may lack the fields that follow those here."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


def _struct(**fields: Any) -> Any:
    return type("Struct", (Sized,), {"_fields_": [("struct_size", c_size_t), *fields.items()]})


class Column(ctypes.Structure):
    _fields_ = [("type", c_int), ("descending", c_int), ("bits", c_uint)]


DeviceOptions = _struct(kind=c_int, ordinal=c_int)
DeviceInfo = _struct(
    kind=c_int,
    ordinal=c_int,
    threads=c_uint,
    multiprocessors=c_uint,
    total_bytes=c_uint64,
    free_bytes=c_uint64,
    refused_bytes=c_uint64,
    name=c_char_p,
    why_cpu=c_char_p,
    last_error=c_char_p,
)
SorterOptions = _struct(
    method=c_int,
    value_bytes=c_uint,
    max_bytes=c_uint64,
    seed=c_uint64,
    stable=c_int,
    descending=c_int,
    bits=c_uint,
    floats=c_int,
    indices=c_int,
    selects=c_int,
    ties=Column * 3,
)
SortBatch = _struct(
    count=c_uint64,
    live_count=c_void_p,
    keys=c_void_p * 4,
    values=c_void_p,
    sorted_keys=c_void_p * 4,
    sorted_values=c_void_p,
    row_length=c_uint64,
    offsets=c_void_p,
    segments=c_uint64,
    top=c_uint64,
    distinct=c_void_p,
    repeats=c_void_p,
    status=c_void_p,
    scratch=c_void_p,
    scratch_bytes=c_uint64,
)
SearcherOptions = _struct(descending=c_int, floats=c_int, rank_bytes=c_uint)
MapOptions = _struct(
    mode=c_int,
    max_bytes=c_uint64,
    entries=c_uint64,
    model=c_void_p,
    value_type=c_int,
    floats=c_int,
    keys_only=c_uint64,
    capacity=c_uint64,
    batch=c_uint64,
    view_writes=c_uint64,
)
QueueOptions = _struct(order=c_int, max_bytes=c_uint64, capacity=c_uint64, view_room=c_uint64)

# The arguments of each function that returns a status: a pointer, a 64-bit count or an int.
_SIGNATURES = {
    "device_open": "pp",
    "device_describe": "pp",
    "stream_wait": "pp",
    "sorter_create": "pipp",
    "sorter_estimate": "pipnp",
    "sort": "ppp",
    "searcher_create": "pipp",
    "searcher_estimate": "inp",
    "searcher_borrow": "ppn",
    "searcher_index": "ppnp",
    "searcher_bounds": "ppnipp",
    "search": "ppnpnipp",
    "skiplist_create": "pipp",
    "skiplist_snapshot": "ppp",
    "skiplist_size": "pp",
    "skiplist_check": "pppp",
    "skiplist_clear": "pp",
    "skiplist_load": "pppnpp",
    "skiplist_insert": "pppnpp",
    "skiplist_put": "pppnpp",
    "skiplist_add": "pppnpp",
    "skiplist_find_or_insert": "pppnppp",
    "skiplist_erase": "ppnpp",
    "skiplist_erase_range": "pppnpp",
    "skiplist_find": "ppnppp",
    "skiplist_floor": "ppnpppp",
    "skiplist_ceiling": "ppnpppp",
    "skiplist_rank": "ppnpp",
    "skiplist_select": "ppnpppp",
    "skiplist_count_range": "pppnpp",
    "skiplist_scan": "ppnnpppp",
    "skiplist_export": "pppnp",
    "pqueue_create": "pinpp",
    "pqueue_size": "pp",
    "pqueue_check": "pppp",
    "pqueue_clear": "pp",
    "pqueue_push": "pppnp",
    "pqueue_pop": "pppnpp",
    "pqueue_peek": "pppnpp",
}
_ERRORS = {2: ValueError, 3: MemoryError, 4: MemoryError, 5: MemoryError, 14: TypeError}
_DEVICE_FAILED = 7

# The variable serves a build tree; a wheel has the library beside this file.
lib = ctypes.CDLL(os.environ.get("GPUCORE_LIBRARY") or str(Path(__file__).with_name("libgpucore.so")))
lib.gpc_status_text.restype = lib.gpc_version.restype = c_char_p


def _check(status: Any, function: Any, _arguments: Any) -> Any:
    if status == 0:
        return status
    text = f"{function.__name__}: {lib.gpc_status_text(status).decode()}"
    if status == _DEVICE_FAILED:
        text += "".join(f" ({words.decode()})" for one in _devices.values() if (words := _describe(one).last_error))
    raise _ERRORS.get(status, RuntimeError)(text)


for _name, _letters in _SIGNATURES.items():
    _function = getattr(lib, f"gpc_{_name}")
    _function.argtypes = [{"p": c_void_p, "n": c_uint64, "i": c_int}[letter] for letter in _letters]
    _function.errcheck = _check

_devices: dict[int, c_void_p] = {}


def version() -> str:
    return str(lib.gpc_version().decode())


def _describe(handle: c_void_p) -> Any:
    info = DeviceInfo()
    lib.gpc_device_describe(handle, byref(info))
    return info


def device(ordinal: int) -> c_void_p:
    """The CPU or a GPU, which stays open."""
    if ordinal not in _devices:
        handle = c_void_p()
        lib.gpc_device_open(byref(DeviceOptions(kind=int(ordinal == CPU), ordinal=max(ordinal, 0))), byref(handle))
        if reason := _describe(handle).why_cpu:
            lib.gpc_device_close(handle)
            raise ValueError(f"{device_name(ordinal)} can't be used: {reason.decode()}")
        _devices.setdefault(ordinal, handle)
    return _devices[ordinal]


def device_name(ordinal: int) -> str:
    return "cpu" if ordinal == CPU else f"cuda:{ordinal}"


@functools.cache
def device_named(name: str) -> int:
    kind, _, number = name.partition(":")
    if name == "cpu":
        return CPU
    if name == "cuda" or (kind == "cuda" and number.isascii() and number.isdigit() and len(number) < 5):
        return int(number or 0)
    raise ValueError(f"the device is 'cpu', 'cuda' or 'cuda:N', not {name!r}")


class Handle(c_void_p):
    """A structure of the library, which is destroyed with this object."""

    @classmethod
    def create(cls, kind: str, *arguments: Any) -> "Handle":
        handle = cls()
        getattr(lib, f"gpc_{kind}_create")(*arguments, byref(handle))
        return handle.owned(kind)

    def owned(self, kind: str) -> "Handle":
        finalizer: Any = weakref.finalize(self, getattr(lib, f"gpc_{kind}_destroy"), c_void_p(self.value))
        finalizer.atexit = False  # At exit, another thread may still be using it.
        return self
