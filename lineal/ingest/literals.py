"""Keeps string literals, which may be secrets or row data, out of the store."""

from dataclasses import dataclass
from hashlib import blake2b

from lineal.model.observation import Code


@dataclass(frozen=True)
class Mask:
    """Replaces a literal with a keyed digest, so that a change of value still shows."""

    key: bytes
    shown_source: str = ""
    """Source text that is shown as written anyway. Hiding its literals elsewhere would protect nothing."""

    @classmethod
    def for_code(cls, key: bytes, code: Code | None) -> "Mask":
        return cls(key, code.text if code and code.text and code.shown_as_written else "")

    def __call__(self, value: str) -> str:
        if not value or f"'{value}'" in self.shown_source:
            return value
        return "***" + blake2b(value.encode(errors="replace"), key=self.key, digest_size=3).hexdigest()


def storable_text(code: Code, dialect: str, key: bytes) -> str | None:
    if code.text is None or code.shown_as_written:
        return code.text
    from lineal.sql.masking import mask_template

    return mask_template(code.text, dialect, Mask(key)) if code.language == "sql" else None
