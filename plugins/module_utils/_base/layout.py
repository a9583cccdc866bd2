"""Where things are below the prefix."""

from __future__ import annotations

from pathlib import Path

DEFAULT_PREFIX = "/opt/railyard"
DEFAULT_STACK = "default"


class Layout:
    def __init__(self, prefix: str) -> None:
        self.prefix = Path(prefix)
        self.store = self.prefix / "store"
        self.downloads = self.prefix / "downloads"
        self.repositories = self.prefix / "repositories"
        self.stacks = self.prefix / "stacks"
        self.modulefiles = self.prefix / "modulefiles"
        self.logs = self.prefix / "logs"
        self.work = self.prefix / "work"
        self.lease = self.prefix / "lease.json"
        self.store_receipts = self.prefix / "receipts" / "store"
        self.system_receipts = self.prefix / "receipts" / "system"
        self.package_ledger = self.prefix / "receipts" / "packages.json"
        self.retired = self.prefix / "receipts" / "retired.json"
        self.side_effects = self.prefix / "receipts" / "side-effects.json"
        self.bootstrap_record = self.prefix / "receipts" / "bootstrap.json"
        self.last_step = self.prefix / "receipts" / "remove-python.sh"
        self.checker = self.prefix / "bin" / "railyard-check"
        self.checker_receipt = self.prefix / "receipts" / "checker.json"

    def stack(self, name: str) -> Path:
        return self.stacks / name

    def generation(self, stack: str, number: int) -> Path:
        return self.stack(stack) / "generations" / str(number)

    def source_record(self, source_id: str) -> Path:
        return self.downloads / source_id / "source.json"
