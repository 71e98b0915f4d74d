"""Element types, and arguments that are not NumPy arrays yet."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np

# By the names of the compiler's `DType`.
_TYPES: dict[str, Any] = {
    "Bool": np.bool_,
    "I8": np.int8,
    "I16": np.int16,
    "I32": np.int32,
    "I64": np.int64,
    "U8": np.uint8,
    "U16": np.uint16,
    "U32": np.uint32,
    "U64": np.uint64,
    "F16": np.float16,
    "BF16": ml_dtypes.bfloat16,
    "F32": np.float32,
    "F64": np.float64,
    "F8E4M3FN": ml_dtypes.float8_e4m3fn,
    "F8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "F8E5M2": ml_dtypes.float8_e5m2,
    "F8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "F8E8M0": ml_dtypes.float8_e8m0fnu,
    "F6E2M3": ml_dtypes.float6_e2m3fn,
    "F6E3M2": ml_dtypes.float6_e3m2fn,
    "F4E2M1": ml_dtypes.float4_e2m1fn,
    "I4": ml_dtypes.int4,
    "U4": ml_dtypes.uint4,
    "I2": ml_dtypes.int2,
    "U2": ml_dtypes.uint2,
}


def numpy_dtype(name: str) -> np.dtype[Any]:
    return np.dtype(_TYPES[name])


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

        return np.from_dlpack(tensor.view(torch.int16)).view(ml_dtypes.bfloat16)
    return np.asarray(tensor) if dtype == "bfloat16" else np.from_dlpack(tensor)
