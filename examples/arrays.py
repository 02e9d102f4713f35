#!/usr/bin/env python3
"""A skip list from Python, through ctypes: NumPy arrays, then CuPy or PyTorch device arrays.

The library must be where the loader finds it, for example in LD_LIBRARY_PATH.
"""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_uint64, c_void_p

import numpy

GPC_I64 = 5
GPC_DEVICE_GPU = 2


class DeviceInfo(ctypes.Structure):
    """The start of gpc_device_info: the library fills only as much as struct_size says."""

    _fields_ = [("struct_size", ctypes.c_size_t), ("kind", c_int), ("ordinal", c_int)]


lib = ctypes.CDLL("libgpucore.so.0")
lib.gpc_status_text.restype = c_char_p


def check(status, function, _arguments):
    if status != 0:
        raise RuntimeError(f"{function.__name__}: {lib.gpc_status_text(status).decode()}")


for name, arguments in {
    "gpc_device_open": [c_void_p, POINTER(c_void_p)],
    "gpc_device_describe": [c_void_p, POINTER(DeviceInfo)],
    "gpc_skiplist_create": [c_void_p, c_int, c_void_p, POINTER(c_void_p)],
    "gpc_skiplist_load": [c_void_p, c_void_p, c_void_p, c_uint64, POINTER(c_uint64), c_void_p],
    "gpc_skiplist_find": [c_void_p, c_void_p, c_uint64, c_void_p, c_void_p, c_void_p],
}.items():
    getattr(lib, name).argtypes = arguments
    getattr(lib, name).errcheck = check


def try_arrays(device, module, make, address, stream=None):
    """`make` turns a NumPy array into the module's own, and `address` gives that one's pointer."""
    keys = numpy.random.default_rng(1).permutation(100_000) * 2
    queries = make(numpy.array([10, 11, 12], dtype=numpy.int64))
    values, found = make(numpy.zeros(3, numpy.int64)), make(numpy.zeros(3, numpy.uint8))
    keys, squares = make(keys), make(keys * keys)

    handle, added = c_void_p(), c_uint64()
    lib.gpc_skiplist_create(device, GPC_I64, None, byref(handle))
    try:
        lib.gpc_skiplist_load(handle, address(keys), address(squares), len(keys), added, stream)
        lib.gpc_skiplist_find(handle, address(queries), 3, address(values), address(found), stream)
        # The module reads its results on the same stream, so nothing else needs to wait.
        print(f"{module}: {added.value} keys; found {found.tolist()}, values {values.tolist()}")
    finally:
        lib.gpc_skiplist_destroy(handle)


def try_cupy(device):
    import cupy

    if cupy.cuda.is_available():
        stream = cupy.cuda.get_current_stream().ptr
        try_arrays(device, "CuPy", cupy.asarray, lambda array: array.data.ptr, stream)


def try_torch(device):
    import torch

    if torch.cuda.is_available():
        stream = torch.cuda.current_stream().cuda_stream
        try_arrays(device, "PyTorch", lambda array: torch.from_numpy(array).cuda(), torch.Tensor.data_ptr, stream)


def main():
    device = c_void_p()
    lib.gpc_device_open(None, byref(device))
    try_arrays(device, "NumPy", numpy.ascontiguousarray, lambda array: array.ctypes.data)

    info = DeviceInfo(struct_size=ctypes.sizeof(DeviceInfo))
    lib.gpc_device_describe(device, info)
    if info.kind == GPC_DEVICE_GPU:
        for attempt in try_cupy, try_torch:
            try:
                attempt(device)
            except ImportError as error:
                print(f"{error.name} is not installed")
    lib.gpc_device_close(device)


if __name__ == "__main__":
    main()
