"""Upgrades records of an earlier stored format, so that the current models can read them."""

from typing import Any

_NO_COLUMNS = (
    "This data set has no columns to select by, since an earlier release stored it. Upload its "
    "file again to have them."
)


def from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """Only fills in what is missing: a record that is saved again keeps its bundles' format."""
    record.setdefault("dependents", record.pop("users", []))
    if profile := record["profile"]:
        # Format 1 neither folded names nor dropped returns.
        profile["read_as"] = {"names": "exact", "keep_returns": True} | profile["read_as"]
        if "hints" not in profile:
            profile |= {"hints": [_NO_COLUMNS], "hint_details": [{"code": "no_columns"}]}
        record.setdefault("root_id", record.get("dataset_id", record["id"]))
    if "upload_bytes" in record:
        file = {"value": "file", "filename": record["filename"], "size": record["upload_bytes"]}
        record["files"] = [file]
    return record


def from_format_2(record: dict[str, Any]) -> dict[str, Any]:
    """Format 2 knew only one kind of chance."""
    parameters = record.get("parameters", {})
    if parameters.get("top_rules"):
        parameters.setdefault("chance", "independent")
    return record
