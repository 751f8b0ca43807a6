"""The few calls of kernel32 that the standard library lacks."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID

from assist.hints import Any

assert sys.platform == "win32"

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)


def _function(name: str, *arguments: Any, result: Any = BOOL, failure: int | None = 0) -> Callable[..., int]:
    function = _KERNEL[name]
    function.argtypes, function.restype = arguments, result

    def call(*values: object) -> int:
        answer: int = function(*values)
        if answer == failure:
            raise ctypes.WinError(ctypes.get_last_error())
        return answer

    return call


create_file = _function(
    "CreateFileW", LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE, result=HANDLE, failure=HANDLE(-1).value
)
move_file = _function("MoveFileExW", LPCWSTR, LPCWSTR, DWORD)
lock_file = _function("LockFileEx", HANDLE, DWORD, DWORD, DWORD, DWORD, LPVOID)
file_information = _function("GetFileInformationByHandleEx", HANDLE, ctypes.c_int, LPVOID, DWORD)
set_console_mode = _function("SetConsoleMode", HANDLE, DWORD)
