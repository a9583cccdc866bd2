"""A user's own components: from git, from a directory on the controller, with patches, and cut off from the network."""

import hashlib

import pytest
from support.checkouts import commit, write
from support.playbooks import run_on, serve
from support.sbom import bom_of, facts

MAKEFILE = """greet: main.c
\t$(CC) $(CFLAGS) -Ivendor/words main.c $(LDFLAGS) -o greet
install:
\tinstall -D greet $(TO)/bin/greet
"""
MAIN = '#include <stdio.h>\n#include "words.h"\nint main(void) {\n  puts(WORD " world");\n}\n'
PATCH = """--- a/main.c
+++ b/main.c
@@ -3,3 +3,3 @@
 int main(void) {
-  puts(WORD " world");
+  puts(WORD " patched world");
 }
"""
MADE = {"builder": "make", "install_args": ["install", "TO={destdir}{prefix}"]}


def variables(components, **others):
    settings = {"profile": "none", "hardware": "cpu", "components": components, **others}
    return {f"railyard_{name}": value for name, value in settings.items()}


def check_the_bill_of_materials(node, url, head, submodule):
    stamps = node.stamps("/opt /etc /var/lib")
    bom = bom_of(node, user="plain")
    assert node.stamps("/opt /etc /var/lib") == stamps
    assert "hunter2" not in bom.text
    greet = bom.one("generic/greet@")
    assert greet["purl"].endswith(f"?vcs_url=git%2B{url}/greet/.git%40{head}")
    assert greet["pedigree"]["commits"] == [{"uid": head, "url": f"{url}/greet/.git"}]
    assert greet["pedigree"]["patches"] == [{"type": "unofficial", "diff": {"url": "a%20fix.patch"}}]
    assert facts(greet, "patch") == [f"{hashlib.sha256(PATCH.encode()).hexdigest()}  a fix.patch"]
    assert (facts(greet, "git_ref"), bom.needs(greet)) == (["fix/main"], {"words"})
    words = bom.one(f"generic/words@{submodule}?vcs_url=git%2B{url}/words/.git%40{submodule}")
    assert facts(words, "path") == ["vendor/words"]
    # git was installed for the download, with what it depends on. The compiler was there before.
    for name in ("git", "git-man"):
        version, arch = node.says(f"dpkg-query -Wf '${{Version}} ${{Architecture}}' {name}").split()
        package = bom.one(f"deb/debian/{name}@")
        assert (package["version"], facts(package, "installed_by")) == (version, ["railyard"])
        assert f"?arch={arch}&distro=debian-13" in package["purl"]
    assert bom.all("deb/debian/gcc") == []
    return bom


def test_a_repository_with_a_submodule_and_a_patch_builds_and_its_branch_moves_only_when_asked(node, tmp_path):
    served = tmp_path / "served"
    words = commit(served / "words", {"words.h": '#define WORD "hello"\n'})
    modules = '[submodule "words"]\n\tpath = vendor/words\n\turl = ../../words/.git\n'
    first = commit(served / "greet", {"Makefile": MAKEFILE, "main.c": MAIN, ".gitmodules": modules}, words)
    patch = write(tmp_path, {"a fix.patch": PATCH}) / "a fix.patch"
    with serve(served, login="builder:hunter2") as server:
        source = f"git+{server.url.replace('//', '//builder:hunter2@')}/greet/.git@fix/main"
        greet = {"greet": {**MADE, "source": source, "patches": [str(patch)]}}

        result = run_on(node, variables(greet), "-vvv")
        assert (node.says("greet"), result.plan("node")["components"][0]["commit"]) == ("hello patched world", first)
        assert "hunter2" not in result.output + node.says("grep -r hunter2 /opt/railyard || true")
        bom = check_the_bill_of_materials(node, server.url, first, words)

        second = commit(served / "greet", {"main.c": MAIN.replace("}", '}\n#error "broken"')})
        node.sh("rm -r /opt/railyard/downloads /opt/railyard/store/greet-*/bin")
        assert "the files of greet differ" in bom_of(node).output
        assert run_on(node, variables(greet)).actions("node") == {"greet": "repair"}
        assert node.says("greet") == "hello patched world"
        node.sh("rm -r /opt/railyard/downloads /opt/railyard/logs")
        assert bom_of(node).text == bom.text

        assert "broken" in run_on(node, variables(greet, update="greet"), succeeds=False).failure("node")
        assert run_on(node, variables(greet)).changed("node") == 0

        third = commit(served / "greet", {"main.c": MAIN + "// mended\n"})
        result = run_on(node, variables(greet, update="greet"))
        assert result.plan("node")["components"][0]["commit"] == third not in (first, second)


@pytest.fixture
def trees(tmp_path):
    library = (
        "all:\n\t$(CC) -shared -fPIC lib.c -o libword.so\ninstall:\n\tinstall -D libword.so $(TO)/lib/libword.so\n"
    )
    write(tmp_path / "word", {"Makefile": library, "lib.c": 'const char *word(void) { return "one"; }\n'})
    main = "#include <stdio.h>\nconst char *word(void);\nint main(void) { puts(word()); }\n"
    project = "cmake_minimum_required(VERSION 3.16)\nproject(say C)\nadd_executable(say main.c)\n"
    project += "target_link_libraries(say word)\ninstall(TARGETS say)\n"
    write(tmp_path / "say", {"CMakeLists.txt": project, "main.c": main})
    write(tmp_path / "greet", {"Makefile": MAKEFILE, "main.c": MAIN, "vendor/words/words.h": '#define WORD "hi"\n'})
    return {
        "word": {**MADE, "source": str(tmp_path / "word")},
        "say": {"builder": "cmake", "source": str(tmp_path / "say"), "needs": ["word"]},
        "greet": {**MADE, "source": str(tmp_path / "greet")},
    }


def test_editing_a_local_tree_rebuilds_it_and_its_dependants_only(node, trees, tmp_path):
    run_on(node, variables(trees), user="admin")
    assert node.says("say; greet") == "one hi world"

    write(tmp_path / "word", {"lib.c": 'const char *word(void) { return "two"; }\n'})
    (tmp_path / "greet/main.c").touch()
    result = run_on(node, variables(trees), user="admin")
    assert result.actions("node") == {"word": "rebuild", "say": "rebuild", "greet": "keep"}
    assert node.says("say") == "two"
