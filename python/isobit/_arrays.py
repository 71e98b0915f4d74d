"""Element types, and arguments that are not NumPy arrays yet."""

from __future__ import annotations

from typing import Any

import numpy as np

# By the names of the compiler's `DType`.
_TYPES = {
    "Bool": "bool",
    "I8": "int8",
    "I16": "int16",
    "I32": "int32",
    "I64": "int64",
    "U8": "uint8",
    "U16": "uint16",
    "U32": "uint32",
    "U64": "uint64",
    "F16": "float16",
    "BF16": "bfloat16",
    "F32": "float32",
    "F64": "float64",
    "F8E4M3FN": "float8_e4m3fn",
    "F8E4M3FNUZ": "float8_e4m3fnuz",
    "F8E5M2": "float8_e5m2",
    "F8E5M2FNUZ": "float8_e5m2fnuz",
    "F8E8M0": "float8_e8m0fnu",
    "F6E2M3": "float6_e2m3fn",
    "F6E3M2": "float6_e3m2fn",
    "F4E2M1": "float4_e2m1fn",
    "I4": "int4",
    "U4": "uint4",
    "I2": "int2",
    "U2": "uint2",
}


def numpy_dtype(name: str) -> np.dtype[Any]:
    if _TYPES[name] in np.sctypeDict:
        return np.dtype(_TYPES[name])
    # This import takes longer than loading a model, so only programs with such types wait for it.
    import ml_dtypes

    return np.dtype(getattr(ml_dtypes, _TYPES[name]))


def as_array(value: Any, wanted: np.dtype[Any] | None) -> np.ndarray:
    """Shares the memory of anything that has an element type. Python's numbers and lists take the `wanted` one."""
    if isinstance(value, (np.ndarray, np.generic)):
        return np.asarray(value, dtype=value.dtype.newbyteorder("="))
    if hasattr(value, "__dlpack__"):
        return _from_dlpack(value)
    array = np.asarray(value)
    if wanted is None or not isinstance(value, (int, float, list, tuple)) or array.dtype.kind not in "biuf":
        return array
    converted = np.array(value, dtype=wanted)
    if wanted.kind in "biu" and not np.array_equal(converted, array):
        raise ValueError(f"its values are not all of type {wanted}")
    return converted


def _from_dlpack(tensor: Any) -> np.ndarray:
    # NumPy's DLPack has no bfloat16. JAX offers such arrays as NumPy's, and PyTorch can pass them off as integers.
    dtype = str(getattr(tensor, "dtype", ""))
    if dtype == "torch.bfloat16":
        import torch

        return np.from_dlpack(tensor.view(torch.int16)).view(numpy_dtype("BF16"))
    return np.asarray(tensor) if dtype == "bfloat16" else np.from_dlpack(tensor)
