"""The whole current graph, in a form that the same graph always gives."""

from collections import defaultdict

from sqlalchemy import select

from lineal.analysis.column_lineage import column_lineage
from lineal.analysis.facts import describe
from lineal.analysis.lens import Lens
from lineal.analysis.owners import owners_of
from lineal.analysis.walk import Place, step
from lineal.model.results import Export, ExportedColumn, ExportedDataset
from lineal.store.tables import datasets


def export(lens: Lens) -> Export:
    facts = describe(lens, lens.present(lens.connection.scalars(select(datasets.c.id)).all()))
    owners = owners_of(lens, facts.values())
    inputs = defaultdict(set)
    for link in step(lens, [Place.of_dataset(dataset_id) for dataset_id in facts], "upstream", ()):
        if link.source.id in facts:
            inputs[link.target.id].add(facts[link.source.id].name)
    exported = [
        ExportedDataset(
            name=facts[dataset_id].name,
            type=facts[dataset_id].type,
            instance=facts[dataset_id].instance,
            owners=owners[dataset_id],
            inputs=sorted(inputs[dataset_id]),
            columns=[
                ExportedColumn(
                    name=column.name,
                    type=column.type,
                    direct=sorted(
                        {
                            f"{facts[each.dataset_id].name}.{each.column}"
                            for each in column.direct
                            if each.dataset_id in facts
                        }
                    ),
                    reason=column.reason,
                )
                for column in sorted(its_columns, key=lambda column: column.name)
            ],
        )
        for dataset_id, its_columns in column_lineage(lens, facts.values()).items()
    ]
    return Export(datasets=sorted(exported, key=lambda dataset: (dataset.name, dataset.instance)))
