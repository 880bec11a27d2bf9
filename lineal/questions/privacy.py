"""Questions about personal data."""

from typing import Annotated

from annotated_types import MaxLen
from pydantic import BaseModel, Field

from lineal.analysis import finding
from lineal.analysis.lens import Lens
from lineal.analysis.privacy.report import holdings, privacy_report
from lineal.analysis.privacy.subject import subject_search
from lineal.analysis.walk import MAX_NODES
from lineal.errors import InputError
from lineal.model.privacy import Holding, PrivacyReport, SubjectSearch
from lineal.questions.registry import READERS, Name, action, question


class DatasetIds(BaseModel):
    dataset_ids: Annotated[list[Annotated[str, Field(pattern="^[0-7][0-9a-f]{15}$")]], MaxLen(MAX_NODES)]


@question("/privacy")
def get_privacy(
    lens: Lens, name: Name | None = None, id: Name | None = None, tags: Name = "", by_tag: bool = False
) -> PrivacyReport:
    """All personal data, or that of the dataset or column with this `name` or `id`.

    `tags`, separated by commas, are followed in place of those that usually mean personal data.
    With `by_tag`, a place has an entry for each of its tags.
    """
    wanted = [tag for tag in tags.split(",") if tag.strip()]
    return privacy_report(
        lens,
        finding.find_by_id(lens, id) if id else finding.find(lens, name) if name else None,
        wanted,
        by_tag=by_tag,
    )


@action("/privacy/holdings", roles=READERS, writes=False)
def find_holdings(lens: Lens, asked: DatasetIds) -> list[Holding]:
    """Which of these datasets hold personal data."""
    return holdings(lens, {int(each, 16) for each in asked.dataset_ids})


@question("/privacy/subject")
def get_subject_search(lens: Lens, name: Name) -> SubjectSearch:
    """The datasets to search for one person. `name` is a column that identifies people."""
    place = finding.find(lens, name)
    if not place.is_column:
        raise InputError(f"{name!r} is a dataset. Give the column that identifies a person, like {name}.id.")
    return subject_search(lens, place)
