"""A plugin for dnf 4, which a view adds. It runs in dnf's own Python, so here it is only text.

dnf's command line can neither hide all versions of a package but one, nor tell a file's checksum.
"""

from __future__ import annotations

SOURCE = '''
import json
import os

import dnf
import dnf.cli


def read(path):
    with open(path) as stream:
        return json.load(stream)


def offered(sack, packages):
    """Of the repositories that have a version, dnf takes the one with the lowest priority and cost."""
    for name, version in packages:
        found = [p for p in sack.query().available().filter(name=name, arch__neq=["src", "i686"]) if p.evr == version]
        if found:
            yield min(found, key=lambda p: (p.repo.priority, p.repo.cost))


def locate(base, request):
    packages = list(offered(base.sack, request["packages"]))
    if request["download"]:
        base.download_packages(packages)
    return [
        {
            "name": p.name,
            "version": p.evr,
            "url": p.remote_location(),
            "sha256": p.returnIdSum()[1] if p.returnIdSum()[0] == "sha256" else None,
            "path": p.localPkg(),
        }
        for p in packages
    ]


def closure(base, request):
    coming = list(offered(base.sack, request["packages"]))
    leaving = set(request["replaced"])
    system = base.sack.query().filter(pkg=coming + [p for p in base.sack.query().installed() if p.name not in leaving])
    system.apply()

    def providers(need):
        found = list(system.filter(provides=need))
        return found or (list(system.filter(file=str(need))) if str(need).startswith("/") else [])

    def named(word):
        return [p for p in system if word in (p.name, "-".join([p.name, p.version, p.release]))] or providers(word)

    seen, pending = set(), [p for word in request["roots"] for p in named(word)]
    while pending:
        package = pending.pop()
        if package not in seen:
            seen.add(package)
            pending += [p for need in package.requires for p in providers(need)]
    return [[p.name, p.evr] for p in seen]


def providing(base, request):
    available = base.sack.query().available()
    return [need for need in request["needs"] if available.filter(provides=need) or available.filter(file=need)]


class Question(dnf.cli.Command):
    aliases = ("railyard",)

    @staticmethod
    def set_argparser(parser):
        parser.add_argument("file")

    def configure(self):
        self.cli.demands.sack_activation = self.cli.demands.available_repos = True

    def run(self):
        request = read(self.opts.file)
        answer = {"locate": locate, "closure": closure, "providing": providing}[request["question"]](self.base, request)
        with open(self.opts.file, "w") as stream:
            json.dump(answer, stream)


class Railyard(dnf.Plugin):
    name = "railyard"

    def __init__(self, base, cli):
        super().__init__(base, cli)
        cli.register_command(Question)

    def sack(self):
        locked, sack = read(os.path.join(os.path.dirname(__file__), "locked.json")), self.base.sack
        others = [p for p in sack.query().available().filter(name=list(locked)) if p.evr != locked[p.name]]
        sack.add_excludes(sack.query().filter(pkg=others))
'''
