import { useAsset } from "./api/lineal";
import { DatasetLineage } from "./DatasetLineage";
import { Loaded, Notice } from "./parts/Notice";

/** The tab on an asset's page. */
export function AssetLineage({ uri }: { uri?: string }) {
  return (
    <Loaded query={useAsset(uri)}>
      {([dataset]) =>
        dataset ? (
          <DatasetLineage datasetId={dataset.id} />
        ) : (
          <Notice title="No lineage for this asset yet">
            It appears once a task that has the asset among its <code>inlets</code> or <code>outlets</code>{" "}
            has run. Give the asset its table's or file's URI, and it joins the lineage of that dataset.
          </Notice>
        )
      }
    </Loaded>
  );
}
