"""Git repositories that a plain web server can serve."""

import subprocess


def git(directory, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=directory, text=True).strip()


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def commit(directory, files, submodule=None):
    git(write(directory, files), "init", "--quiet", "--initial-branch=fix/main")
    git(directory, "add", *files)
    if submodule:
        git(directory, "update-index", "--add", "--cacheinfo", f"160000,{submodule},vendor/words")
    git(directory, "commit", "--quiet", "--message=Change")
    git(directory, "update-server-info")
    return git(directory, "rev-parse", "HEAD")
