"""Who may open a file on Windows, which ignores POSIX's modes. Elsewhere these do nothing.

A file takes its access list from the folder that it is made in, and keeps it when it is moved.
"""

import ctypes
import logging
import sys
from functools import cache
from pathlib import Path

# Full control for the system, administrators and the owner, which passes to whatever is made
# inside. Nothing is inherited. Python gives the same to a folder of mode 0o700, but only from
# 3.11.10 and 3.12.4 on, and never to a file.
_OWNER_ONLY = "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;OW)"
_DACL_SECURITY_INFORMATION, _SDDL_REVISION = 4, 1


def restrict(path: Path) -> None:
    """To its owner, as modes 0o600 and 0o700 do."""
    if sys.platform == "win32":
        _set(path, _owner_only())


def copy(old: Path, new: Path) -> None:
    if sys.platform == "win32" and (wanted := _get(old)) and wanted != _get(new):
        _set(new, wanted)


if sys.platform == "win32":
    _system = ctypes.WinDLL("advapi32", use_last_error=True)

    @cache
    def _owner_only() -> bytes:
        descriptor, size = ctypes.c_void_p(), ctypes.c_ulong()
        _system.ConvertStringSecurityDescriptorToSecurityDescriptorW(
            _OWNER_ONLY, _SDDL_REVISION, ctypes.byref(descriptor), ctypes.byref(size)
        )
        return ctypes.string_at(descriptor, size.value)

    def _get(path: Path) -> bytes | None:
        """None on a disk that keeps no access lists. The first call only asks for the size."""
        asked, size = (str(path), _DACL_SECURITY_INFORMATION), ctypes.c_ulong()
        _system.GetFileSecurityW(*asked, None, 0, ctypes.byref(size))
        descriptor = ctypes.create_string_buffer(size.value)
        is_read = _system.GetFileSecurityW(*asked, descriptor, size, ctypes.byref(size))
        return descriptor.raw if is_read else None

    def _set(path: Path, descriptor: bytes) -> None:
        if not _system.SetFileSecurityW(str(path), _DACL_SECURITY_INFORMATION, descriptor):
            _warn_once(path.anchor, ctypes.FormatError(ctypes.get_last_error()))

    @cache
    def _warn_once(disk: str, reason: str) -> None:
        logging.getLogger("resus").warning(
            f"Permissions cannot be set on {disk or 'this disk'}: {reason} Whoever can open the "
            "folder there can read what is written, including any file about single patients."
        )
