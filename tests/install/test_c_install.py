"""What `cmake --install` and CPack give, used from outside the checkout."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HEADER = (ROOT / "include/bagwise.h").read_text()
PUBLIC = set(re.findall(r"^BAGWISE_API[^(]*?(\w+)\(", HEADER, re.MULTILINE))


def run(*command, cwd=None, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def needed(binary):
    return set(re.findall(r"NEEDED +lib(\S+)\.so", run("objdump", "-p", binary)))


def symbols(*arguments):
    return set(run("nm", "--defined-only", "--just-symbols", *arguments).split())


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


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
    (linking,) = blocks("docs/library.md", "cmake")
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(example C)
        add_executable(app classify.c)
        {linking.replace("bagwise::bagwise", f"bagwise::{target}")}
    """)
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
    run("cmake", "--build", "build", cwd=project)
    check_example(project / "build/app", shared=target == "bagwise")


AROUND_FRAGMENTS = """
#include <bagwise.h>
#include <stdio.h>
int main(void) {
    const char *path = "m.bw";
    bagwise_text text = {"up", 2}, down = {"down", 4};
    bagwise_document documents[] = {{text, &text, 1}, {down, &down, 1}};
    size_t count = 2;
    bagwise_options *options; bagwise_trainer *trainer; bagwise_model *model, *old;
    bagwise_scorer *scorer; bagwise_lock *lock;
    bagwise_answer answer; bagwise_reasons why; bagwise_error error;
    bagwise_rule rule; bagwise_decision decision;
    bool failed;
    %s
    if (failed || bagwise_model_save(model, path, &error)) return 1;
    %s
    if (failed || bagwise_options_new(&options, &error) || /* only `auto` can promise */
        bagwise_trainer_new(options, &trainer, &error) ||
        bagwise_trainer_add(trainer, documents, count, 0, &error) ||
        bagwise_trainer_finish(trainer, 0, &model, &error) ||
        bagwise_scorer_new(model, &scorer, &error)) return 2;
    { %s }
    if (failed) return 3;
    %s
    return failed;
}
"""


def test_the_manuals_fragments_train_explain_decide_and_learn(prefix, libdir, tmp_path):
    (tmp_path / "manual.c").write_text(AROUND_FRAGMENTS % tuple(blocks("docs/library.md", "c")))
    flags = f"-I{prefix}/include", f"-L{libdir}", "-lbagwise"
    run("cc", "-Wall", "-Werror", "manual.c", *flags, cwd=tmp_path)
    printed = run("./a.out", cwd=tmp_path, LD_LIBRARY_PATH=libdir)
    assert printed == "up -0.405\nunsure\n"  # ln(2/3); two documents can promise nothing
    summary = json.loads(run(prefix / "bin/bagwise", "inspect", tmp_path / "m.bw", "--json"))
    assert summary["documents"] == 4


def test_the_examples_page_runs(prefix, tmp_path):
    (tmp_path / "build").symlink_to(prefix / "bin")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (commands,) = blocks("examples/README.md", "sh")
    assert "predicted,confidence" in run("sh", "-ec", commands, cwd=tmp_path)


def test_a_link_to_the_installed_program_finds_its_modules(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/bagwise")
    archive = shutil.make_archive(tmp_path / "mail", "xztar", ROOT / "examples/mail")
    run(tmp_path / "link", "train", archive, "-o", tmp_path / "mail.bw")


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

    shutil.copy(run("pkg-config", "--path", "libutf8proc").strip(), tmp_path)
    configure = "cmake", "-S", ROOT, "-B", tmp_path / "build", "-DBAGWISE_COMMAND=OFF"
    run(*configure, PKG_CONFIG_LIBDIR=tmp_path, PKG_CONFIG_PATH="")


def test_the_manual_and_completions_are_installed(prefix):
    assert list(prefix.glob("share/man/man1/bagwise.1*"))
    assert (prefix / "share/bash-completion/completions/bagwise").is_file()
    assert list(prefix.glob("share/zsh/*/_bagwise"))


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")
def test_the_deb_depends_on_every_library_that_it_links_or_loads(build, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (deb,) = tmp_path.glob("bagwise_*.deb")
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    program = tmp_path / "root/usr/bin/bagwise"
    assert run(program, "--version").split()[1] == run("dpkg-deb", "-f", deb, "Version").strip()

    depends = {each.split()[0] for each in run("dpkg-deb", "-f", deb, "Depends").split(",")}
    assert not any(package.endswith("-dev") for package in depends)
    provided = set(re.findall(r"/lib([^/\s]+)\.so\.", run("dpkg", "--listfiles", *depends)))
    assert needed(program) | needed(next(tmp_path.glob("root/**/libbagwise.so"))) <= provided
    assert {"archive", "gmime-3.0", "gumbo", "icuuc", "microhttpd", "xml2"} <= provided
    modules = {path.name for path in tmp_path.glob("root/usr/lib/**/bagwise/*.so")}
    assert modules == {path.name for path in build.glob("bagwise-*.so")}
    run(program, "train", ROOT / "examples/mail", "-o", tmp_path / "mail.bw")
    assert "poppler-utils" in run("dpkg-deb", "-f", deb, "Recommends")
    assert (tmp_path / "root/usr/share/zsh/vendor-completions/_bagwise").is_file()
    assert (tmp_path / "root/usr/share/doc/bagwise/copyright").is_file()
