import { useAddressPart } from "./address";
import { useDagDrift, useDagGraph, useMoment } from "./api/lineal";
import type { DagGraph } from "./api/types";
import { DriftTimeline } from "./drift/DriftTimeline";
import { Gaps, gapCount } from "./Gaps";
import { GraphView } from "./graph/GraphView";
import { Loaded, Notice } from "./parts/Notice";
import { Toolbar } from "./Toolbar";
import { Views } from "./Views";
import { WithPanel } from "./WithPanel";

function NoLineage({ graph, subject }: { graph: DagGraph; subject: string }) {
  if (useMoment() && !graph.has_runs) {
    return (
      <Notice title="No lineage at that time">
        Lineal had not yet recorded this {subject}. Choose a later date or run.
      </Notice>
    );
  }
  if (!graph.has_runs) {
    return (
      <Notice title="No runs recorded yet">
        Trigger this Dag, and its lineage appears here as its tasks end. If it has run since Lineal was
        installed, run <code>lineal doctor</code> where its tasks run.
      </Notice>
    );
  }
  return (
    <Notice title={`No datasets seen in this ${subject}'s runs`}>
      Lineal sees SQL operators, SQL run through hooks, object storage paths and dbt. Give other tasks{" "}
      <code>inlets</code> and <code>outlets</code>.
      {graph.gaps.length > 0 && " Gaps lists the tasks concerned."}
    </Notice>
  );
}

/** The tab on the page of a Dag, or of one of its runs or tasks. */
export function DagLineage({ dagId, taskId }: { dagId: string; taskId?: string }) {
  const [asked, focus] = [useAddressPart("view"), useAddressPart("focus")];
  const view = asked === "drift" || asked === "gaps" ? asked : "graph";
  const graph = useDagGraph(dagId, taskId);
  // The graph is what people wait for, so it has the server to itself.
  const drift = useDagDrift(view === "drift" || graph.data || graph.error ? dagId : undefined);

  return (
    <>
      <Toolbar graph={graph.data} drawn={view === "graph"}>
        <Views view={view} counts={{ drift: drift.data?.length, gaps: graph.data && gapCount(graph.data) }} />
      </Toolbar>
      <WithPanel>
        {view === "drift" && <Loaded query={drift}>{(events) => <DriftTimeline events={events} />}</Loaded>}
        {view === "gaps" && <Loaded query={graph}>{(data) => <Gaps graph={data} />}</Loaded>}
        {view === "graph" && (
          <Loaded query={graph}>
            {(data) =>
              data.nodes.length || focus ? (
                <GraphView around={data} />
              ) : (
                <NoLineage graph={data} subject={taskId ? "task" : "Dag"} />
              )
            }
          </Loaded>
        )}
      </WithPanel>
    </>
  );
}
