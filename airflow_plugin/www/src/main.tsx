import { SWRConfig } from "swr";
import { AssetLineage } from "./AssetLineage";
import { fetching } from "./api/client";
import { RunEnd } from "./api/lineal";
import { DagLineage } from "./DagLineage";
import { Frame } from "./Frame";
import LineagePage from "./page/LineagePage";

/** What Airflow tells of the page that holds the tab. The ids come at once, and the rest when it has loaded. */
type Place = {
  dagId?: string;
  taskId?: string;
  runId?: string;
  dagRun?: { end_date: string | null };
  assetId?: string;
  assetUri?: string;
};

function View({ dagId, taskId, runId, dagRun, assetId, assetUri }: Place) {
  if (assetId) return <AssetLineage uri={assetUri} />;
  if (!dagId) return <LineagePage />;
  if (runId && !dagRun) return null;
  return (
    <RunEnd value={dagRun?.end_date ?? undefined}>
      <DagLineage key={`${dagId} ${taskId}`} dagId={dagId} taskId={taskId} />
    </RunEnd>
  );
}

/** Airflow accepts only a plain function. */
function LinealPlugin(place: Place) {
  return (
    <SWRConfig value={fetching}>
      <Frame inDag={Boolean(place.dagId)}>
        <View {...place} />
      </Frame>
    </SWRConfig>
  );
}

Object.assign(globalThis, { AirflowPlugin: LinealPlugin });
