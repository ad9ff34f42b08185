"""A machine's processor, as provenance gives it."""

from typing import Any


def describe_cpu(cpuinfo: str, architecture: str) -> dict[str, Any]:
    facts = {
        key.strip(): value.strip() for key, _, value in (line.partition(":") for line in cpuinfo.split("\n"))
    }
    return {
        "cpu": facts.get("model name", architecture),
        "architecture": architecture,
        "avx2": "avx2" in facts.get("flags", "").split(),
    }
