"""What `cmake --install` and CPack give, used from outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HEADER = (ROOT / "include/bagwise.h").read_text()
PUBLIC = set(re.findall(r"^BAGWISE_API[^(]*?(\w+)\(", HEADER, re.MULTILINE))


def run(*command, cwd=None, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def needed(binary):
    return set(re.findall(r"NEEDED +lib([\w-]+)", run("objdump", "-p", binary)))


def symbols(*arguments):
    return set(run("nm", "--defined-only", "--just-symbols", *arguments).split())


@pytest.fixture(scope="module")
def build():
    if not (folder := os.environ.get("BAGWISE_BUILD")):
        pytest.skip("BAGWISE_BUILD does not name a finished build")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    """An installed copy, moved afterwards to show that it holds no absolute path."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob("libbagwise.so")).parent


@pytest.fixture
def project(tmp_path):
    shutil.copy(ROOT / "examples/classify.c", tmp_path)
    return tmp_path


def check_example(program, shared, **variables):
    assert ("bagwise" in needed(program)) == shared
    label, confidence = run(program, cwd=program.parent, **variables).split()
    assert label == "card"
    assert 0.5 < float(confidence) <= 1


@pytest.mark.parametrize("shared", [True, False])
def test_the_example_builds_with_pkg_config(prefix, libdir, project, shared):
    query = ["pkg-config", "--cflags", "--libs", "bagwise", *([] if shared else ["--static"])]
    flags = run(*query, PKG_CONFIG_PATH=libdir / "pkgconfig").split()
    strict = "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror"
    run("cc", *strict, "classify.c", *flags, *([] if shared else ["-static"]), cwd=project)
    check_example(project / "a.out", shared, LD_LIBRARY_PATH=libdir)
    answer = run(prefix / "bin/bagwise", "predict", project / "tickets.bw", "--text", "a fee")
    assert answer.startswith("fees\t")


@pytest.mark.parametrize("target", ["bagwise", "static"])
def test_the_example_builds_with_find_package(prefix, project, target):
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(example C)
        find_package(bagwise 0.1 REQUIRED)
        add_executable(classify classify.c)
        target_link_libraries(classify PRIVATE bagwise::{target})
    """)
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
    run("cmake", "--build", "build", cwd=project)
    check_example(project / "build/classify", shared=target == "bagwise")


def test_the_header_is_also_cpp(prefix):
    run("c++", "-Wall", "-Werror", "-fsyntax-only", "-x", "c++", prefix / "include/bagwise.h")


def test_the_shared_library_has_a_soname_and_exports_just_the_header(libdir):
    library = libdir / "libbagwise.so"
    (soname,) = re.findall(r"SONAME +(libbagwise\.so\.[\d.]+)", run("objdump", "-p", library))
    assert (libdir / soname).samefile(library)
    assert symbols("--dynamic", library) == PUBLIC


def test_the_static_library_keeps_to_its_prefixes(libdir):
    names = symbols("--extern-only", libdir / "libbagwise.a")
    assert {name for name in names if not name.startswith("bw_")} == PUBLIC


def test_the_library_needs_none_of_the_readers_dependencies(libdir, tmp_path):
    system = {name for name in needed(libdir / "libbagwise.so") if name in ("c", "m", "pthread")}
    assert needed(libdir / "libbagwise.so") - system == {"utf8proc", "stemmer"}

    for package in ("libutf8proc", "libxxhash"):
        shutil.copy(run("pkg-config", "--path", package).strip(), tmp_path)
    configure = "cmake", "-S", ROOT, "-B", tmp_path / "build", "-DBAGWISE_COMMAND=OFF"
    run(*configure, PKG_CONFIG_LIBDIR=tmp_path, PKG_CONFIG_PATH="")


def test_the_manual_and_completions_are_installed(prefix):
    assert list(prefix.glob("share/man/man1/bagwise.1*"))
    assert (prefix / "share/bash-completion/completions/bagwise").is_file()
    assert list(prefix.glob("share/zsh/*/_bagwise"))


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")
def test_the_deb_depends_on_every_library_that_it_links(build, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (deb,) = tmp_path.glob("bagwise_*.deb")
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    program = tmp_path / "root/usr/bin/bagwise"
    assert run(program, "--version").split()[1] == run("dpkg-deb", "-f", deb, "Version").strip()

    depends = {each.split()[0] for each in run("dpkg-deb", "-f", deb, "Depends").split(",")}
    assert not any(package.endswith("-dev") for package in depends)
    provided = set(re.findall(r"/lib([\w-]+)\.so\.", run("dpkg", "--listfiles", *depends)))
    assert needed(program) | needed(next(tmp_path.glob("root/**/libbagwise.so"))) <= provided
    assert "poppler-utils" in run("dpkg-deb", "-f", deb, "Recommends")
