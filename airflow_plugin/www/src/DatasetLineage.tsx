import { useDatasetGraph } from "./api/lineal";
import { GraphView } from "./graph/GraphView";
import { startOf } from "./graph/model";
import { Loaded } from "./parts/Notice";
import { Toolbar } from "./Toolbar";
import { WithPanel } from "./WithPanel";

/** The graph around any dataset, with its toolbar and panel. It fills a flex column. */
export function DatasetLineage({ datasetId }: { datasetId: string }) {
  const graph = useDatasetGraph(datasetId);
  return (
    <>
      <Toolbar graph={graph.data} drawn />
      <WithPanel>
        <Loaded query={graph}>{(data) => <GraphView key={startOf(data)?.id} around={data} />}</Loaded>
      </WithPanel>
    </>
  );
}
