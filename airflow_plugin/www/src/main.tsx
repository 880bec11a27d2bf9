import { SWRConfig } from "swr";
import { fetching } from "./api/client";
import { DagLineage } from "./DagLineage";
import { Frame } from "./Frame";

/** Airflow passes the ids of the page that holds the tab. It accepts only a plain function. */
function LinealPlugin({ dagId }: { dagId: string }) {
  return (
    <SWRConfig value={fetching}>
      <Frame>
        <DagLineage dagId={dagId} />
      </Frame>
    </SWRConfig>
  );
}

Object.assign(globalThis, { AirflowPlugin: LinealPlugin });
