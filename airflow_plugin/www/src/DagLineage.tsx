import { Box, Flex } from "@chakra-ui/react";
import { useAddress } from "./address";
import { useDagDrift, useDagGraph } from "./api/lineal";
import type { DagGraph } from "./api/types";
import { DatasetPanel } from "./dataset/DatasetPanel";
import { DriftTimeline } from "./drift/DriftTimeline";
import { Gaps, gapCount } from "./Gaps";
import { GraphView } from "./graph/GraphView";
import { Loaded, Notice } from "./parts/Notice";
import { Toolbar } from "./Toolbar";

function NoLineage({ graph }: { graph: DagGraph }) {
  if (!graph.has_runs) {
    return (
      <Notice title="No runs recorded yet">
        Trigger this Dag, and its lineage appears here as its tasks end. If it has run since Lineal was
        installed, run <code>lineal doctor</code> where its tasks run.
      </Notice>
    );
  }
  return (
    <Notice title="No datasets seen in this Dag's runs">
      Lineal sees SQL operators, SQL run through hooks, object storage paths and dbt. Give other tasks{" "}
      <code>inlets</code> and <code>outlets</code>.
      {graph.gaps.length > 0 && " Gaps lists the tasks concerned."}
    </Notice>
  );
}

/** The tab on a Dag's page. */
export function DagLineage({ dagId }: { dagId: string }) {
  const { address } = useAddress();
  const graph = useDagGraph(dagId, { up: address.up, down: address.down });
  const drift = useDagDrift(dagId);
  const view = address.view === "drift" || address.view === "gaps" ? address.view : "graph";

  return (
    <>
      <Toolbar
        view={view}
        counts={{ drift: drift.data?.length, gaps: graph.data && gapCount(graph.data) }}
        datasets={graph.data?.nodes ?? []}
      />
      <Flex flex={1} minHeight={0} borderWidth={1} borderRadius="md" overflow="hidden">
        <Box flex={1} minWidth={0} position="relative" overflowY={view === "graph" ? "hidden" : "auto"}>
          {view === "drift" && <Loaded query={drift}>{(events) => <DriftTimeline events={events} />}</Loaded>}
          {view === "gaps" && <Loaded query={graph}>{(data) => <Gaps graph={data} />}</Loaded>}
          {view === "graph" && (
            <Loaded query={graph}>
              {(data) =>
                data.nodes.length || address.focus ? <GraphView around={data} /> : <NoLineage graph={data} />
              }
            </Loaded>
          )}
        </Box>
        {address.dataset && <DatasetPanel id={address.dataset} />}
      </Flex>
    </>
  );
}
