"""The libraries that the plain install leaves out, and what to tell a user who needs them."""

import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module, metadata

from resus.errors import InputError

NETWORKS = ("jax", "optax")
SURVIVAL_FOREST = ("sksurv",)
_PACKAGES = {"sksurv": "scikit-survival", "distributed": "dask[distributed]"}


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed."""


def require(modules: Iterable[str], by: str, extra: str = "paper") -> None:
    """Refuse, with the command to run, unless all of `modules` can be imported."""
    missing = [module for module in modules if not _imports(module)]
    if not missing:
        return
    if "jax" in missing and (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        raise MissingExtraError(
            f"{by} needs the `{extra}` extra, and its JAX has no build for Intel Macs. Use "
            "another machine. On Apple silicon, use a Python that was built for arm64."
        )
    # The command names the libraries, since a package index may hold a stranger's "resus".
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    libraries = " ".join(f'"{_requirement(module)}"' for module in missing)
    raise MissingExtraError(
        f"{by} needs the `{extra}` extra, which is not installed. In the folder of resus's "
        f'source, `pip install ".[{extra}]"` adds all of it. To add only what this needs, '
        f"from any folder, run:\n  {python} -m pip install {libraries}"
    )


@contextmanager
def for_networks(by: str) -> Iterator[None]:
    """Put this around the imports of a public module that trains networks."""
    require(NETWORKS, by)
    yield


def releases(packages: Iterable[str]) -> dict[str, str]:
    """The release of each of those packages that is installed."""
    found = {}
    for name in packages:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _imports(module: str) -> bool:
    try:
        import_module(module)
    except ImportError:
        return False
    return True


def _requirement(module: str) -> str:
    """As pyproject.toml gives it, such as `optax>=0.2.5`."""
    package = _PACKAGES.get(module, module)
    declared = (line.partition(";")[0].strip() for line in metadata.requires("resus") or ())
    return next(each for each in declared if each.startswith((f"{package}>", f"{package}<")))
