"""Compile each .pyx under ssp_core against the stable ABI. SSP_DEBUG=1 turns bounds checks on."""

import multiprocessing
import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

DEBUG = os.environ.get("SSP_DEBUG") == "1"
CORES = os.cpu_count() or 1
NUMPY = Path(numpy.__file__).parent
WINDOWS = sys.platform == "win32"

# No fused multiply-adds, so the AVX2 and portable loops give the same bits.
GNU_FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
FLAGS = ["/fp:precise"] if WINDOWS else [*GNU_FLAGS, *(["-O1", "-g"] if DEBUG else ["-O3", "-g0"])]

# Cython's support code is compiled once, into this module, and not into every other.
SHARED = "ssp_core._cyutility"
SOURCES = {
    ".".join(path.with_suffix("").parts): path for path in sorted(Path("ssp_core").rglob("*.pyx"))
}
SOURCES[SHARED] = Path("ssp_core/_cyutility.c")

extensions = [
    Extension(
        name,
        [source.as_posix()],
        depends=[header.as_posix() for header in sorted(Path("ssp_core").glob("*.h"))],
        include_dirs=["ssp_core", numpy.get_include()],
        library_dirs=[str(NUMPY / "random" / "lib"), str(NUMPY / "_core" / "lib")],
        libraries=["npyrandom", "npymath"] + ([] if WINDOWS else ["m"]),
        define_macros=[
            ("Py_LIMITED_API", "0x030B0000"),
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
        ],
        extra_compile_args=FLAGS,
        py_limited_api=True,
    )
    for name, source in SOURCES.items()
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if DEBUG else "build/cython",
        shared_utility_qualified_name=SHARED,
        # A worker that is spawned, not forked, would run this script again.
        nthreads=CORES if multiprocessing.get_start_method() == "fork" else 0,
        compiler_directives={
            "language_level": 3,
            "boundscheck": DEBUG,
            "initializedcheck": DEBUG,
            "wraparound": False,
            "cdivision": True,
            "cpow": True,
            "binding": False,
        },
    ),
    options={"bdist_wheel": {"py_limited_api": "cp311"}, "build_ext": {"parallel": CORES}},
)
