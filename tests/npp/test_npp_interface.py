"""The headers and libraries as a compiler and a linker see them, alone and beside NVIDIA's."""

import re
from pathlib import Path

import pytest
from npp_binding import DEFINITIONS, FUNCTIONS, LIBRARY_OF, TABLE, require_gpu
from npp_places import ROOT, cuda, library_path, nvidias, ours, run, tool

STRICT = ("-Wall", "-Wextra", "-Werror")
# The forms that docs/npp/arithmetic.md and statistics.md list as absent.
ABSENT_FORMS = re.compile(
    r"nppi(Add|Sub|Mul|Div|\w+Error\w*)C?_\d+[sf]c_|npps(Add|Sub|Mul|Div)C_(?!32f_I_)|nppiSub_32s_C4"
    r"|nppiCompareC?_\w+_A?C[34]R|nppiAlphaCompC?_(8|16)s_"
)


def exports(library: Path) -> set[str]:
    """Each as `name@@version`."""
    lines = run(tool("nm"), "--dynamic", "--defined-only", "--with-symbol-versions", library)
    return set(re.findall(r" [^A] (\S+)$", lines, re.MULTILINE))


def include_flags(whose: str) -> list[str]:
    # Only NVIDIA's headers need CUDA's.
    folders = [ours("include")] if whose == "ours" else [nvidias("include"), cuda("include")]
    return [f"-isystem{folder}" for folder in folders]


@pytest.mark.parametrize("library", TABLE.libraries)
def test_a_library_exports_its_rows_and_nothing_else(library: str) -> None:
    soname = f"lib{library}.so.13"
    rows = {f"{name}@@{soname}" for name in FUNCTIONS if LIBRARY_OF[name] == library}
    assert exports(ours("lib") / soname) == rows
    assert f"soname: [{soname}]" in run(tool("readelf"), "-d", ours("lib") / f"lib{library}.so")


@pytest.mark.parametrize("library", TABLE.libraries)
def test_nvidia_has_each_function_in_the_same_library(library: str) -> None:
    soname = f"lib{library}.so.13"
    mine, theirs = exports(ours("lib") / soname), exports(nvidias("lib") / soname)
    older_forms = {symbol.replace("_Ctx@", "@") for symbol in theirs}
    assert mine - theirs - older_forms == set()


def test_we_have_every_form_of_our_whole_families() -> None:
    families = {family.name for header in TABLE.headers for family in header.families}
    text = run(tool("cc", "CC"), "-E", *include_flags("nvidias"), nvidias("include") / "npp.h")
    theirs = set(re.findall(r"\b(npp\w+)\s*\(", text))
    wanted = {name for name in theirs if re.split(r"_\d", name)[0] in families}
    wanted.remove("nppiResizeSqrPixel_8u_C1R_Advanced_Ctx")  # A resize of another kind.
    missing = wanted - FUNCTIONS.keys()
    assert wanted and {name for name in missing if not ABSENT_FORMS.match(name)} == set()


def test_our_headers_have_nvidias_names() -> None:
    names = [{path.name for path in f("include").glob("npp*.h")} for f in (ours, nvidias)]
    assert names[0] == names[1]


def test_our_signatures_are_nvidias(tmp_path: Path) -> None:
    """C refuses a second declaration that has another type."""
    source = tmp_path / "signatures.c"
    source.write_text("#include <npp.h>\n" + "".join(f"{f};\n" for f in TABLE.functions))
    assert run(tool("cc", "CC"), "-fsyntax-only", *include_flags("nvidias"), source) == ""


def test_our_types_and_constants_are_nvidias(tmp_path: Path) -> None:
    facts = [name for enum in DEFINITIONS.enums for name in enum.values]
    for name in DEFINITIONS.constants:
        facts += [name, f"sizeof({name})"]
    for name, c_type in DEFINITIONS.scalars.items():
        facts.append(f"__builtin_types_compatible_p({name}, {c_type})")
    for struct in DEFINITIONS.structs:
        facts += [f"sizeof({struct.name})", f"_Alignof({struct.name})"]
        facts += [f"offsetof({struct.name}, {field.name})" for field in struct.fields]
    facts += ["NPP_VER_MAJOR", "NPP_VERSION_MAJOR", "NPP_VERSION / 1000"]
    prints = "".join(f'printf("{fact} %La\\n", (long double)({fact}));\n' for fact in facts)
    source = tmp_path / "facts.c"
    includes = "".join(f"#include <{name}.h>\n" for name in ("npp", "stddef", "stdio"))
    source.write_text(f"{includes}int main(void) {{\n{prints}}}\n")
    reports = []
    for whose in ("ours", "nvidias"):
        run(tool("cc", "CC"), *include_flags(whose), source, "-o", tmp_path / whose)
        reports.append(run(tmp_path / whose).splitlines())
    assert reports[0] == reports[1]


@pytest.mark.parametrize(
    "language", [("-xc", "-std=c99"), ("-xc++", "-std=c++11")], ids=["c", "c++"]
)
@pytest.mark.parametrize("cuda_runtime", ["absent", "unnamed", "before", "after"])
def test_the_headers_compile(language: tuple[str, str], cuda_runtime: str, tmp_path: Path) -> None:
    headers = [f'#include "{ours("include")}/npp.h"']
    flags = [] if cuda_runtime == "absent" else [f"-isystem{cuda('include')}"]
    if cuda_runtime in ("before", "after"):
        headers.insert(cuda_runtime == "after", "#include <cuda_runtime.h>")
    uses = "cudaStream_t" if cuda_runtime == "absent" else "cudaError_t"
    source = tmp_path / "user"
    source.write_text(
        "\n".join(headers)
        + "\n#if defined(NV_NPPIDEFS_H) && NPP_VERSION >= 13000 && NPP_VER_MAJOR == 13\n"
        + f"typedef {uses} Found;\n#endif\nFound found;\n"
    )
    compiler = (tool("cc", "CC"), "-fsyntax-only", "-pedantic", *STRICT)
    assert run(*compiler, *language, *flags, source) == ""


def test_each_header_stands_alone() -> None:
    headers = sorted(ours("include").glob("*.h"))
    assert run(tool("cc", "CC"), "-fsyntax-only", "-xc", *STRICT, *headers) == ""


@pytest.mark.parametrize("whose", ["ours", "nvidias"])
@pytest.mark.parametrize("gpu", ["hidden", "visible"])
def test_the_example_runs_on_our_libraries(whose: str, gpu: str, tmp_path: Path) -> None:
    """A program that was built wholly against NVIDIA's NPP needs only another library path."""
    flags = [*include_flags(whose), f"-L{ours('lib') if whose == 'ours' else nvidias('lib')}"]
    flags += ["-lnppidei", "-lnppig", "-lnppisu", "-lnppc", "-Wl,--allow-shlib-undefined"]
    environment = {"CUDA_VISIBLE_DEVICES": ""}
    if gpu == "visible":
        require_gpu()
        flags += ["-DWITH_CUDA", f"-isystem{cuda('include')}", f"-L{cuda('lib')}", "-lcudart"]
        flags.append(f"-Wl,--enable-new-dtags,-rpath,{cuda('lib')}")
        environment = {}
    program = tmp_path / "example"
    run(tool("cc", "CC"), *STRICT, ROOT / "examples/npp_warp_planes.c", "-o", program, *flags)
    report = run(program, LD_LIBRARY_PATH=library_path(ours("lib")), **environment)
    assert report == "0 wrong pixels\n"
