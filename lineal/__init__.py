"""Column-level data lineage for Airflow and dbt."""

# Every task and dbt run imports this package, so it loads nothing, not even `typing`.
TYPE_CHECKING = False
__all__ = ["Job", "job"]

if TYPE_CHECKING:
    from lineal.recorder import Job, job
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lineal' has no attribute {name!r}")
        from lineal import recorder

        return getattr(recorder, name)
