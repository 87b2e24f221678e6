"""What was understood of some files: named columns of one length."""

from microdelta.data.table.columns import (
    Column,
    Skipped,
    Source,
    Table,
    is_unnamed,
    listing,
    unnamed,
)

__all__ = ["Column", "Skipped", "Source", "Table", "is_unnamed", "listing", "unnamed"]
