import { Box, Flex, FocusTrap } from "@chakra-ui/react";
import flowStyles from "@xyflow/react/dist/base.css?inline";
import { createContext, type ReactNode, useMemo } from "react";
import { flag, go, useAddressPart } from "./address";
import graphStyles from "./graph/graph.css?inline";
import partStyles from "./parts/parts.css?inline";
import { useKey } from "./parts/useKey";
import { useSize } from "./parts/useSize";

// Nested, so that none of it reaches Airflow's own graph, which has the same class names.
const styles = `.lineal{${flowStyles}}${graphStyles}${partStyles}`;

// Airflow pulls a plugin 8px up and out. Only a Dag's page makes up for that at the sides and the bottom.
const inDagPage = { height: "100%" };
const inOtherPage = { height: "calc(100% - 24px)", paddingX: 2 };
const fullScreen = { position: "fixed", inset: 0, zIndex: "modal", paddingX: 3, paddingBottom: 3 } as const;
const NARROWEST_WITH_PANEL = 600;

export const FullScreen = createContext({ on: false, toggle: () => {} });

function stepOut() {
  go((from) => {
    const innermost = (["edge", "dataset", "column", "focus", "full"] as const).find((key) => from[key]);
    if (innermost === "dataset") return { dataset: undefined, panel: undefined };
    return innermost ? { [innermost]: undefined } : {};
  });
}

/** Where the page has no room for a panel beside the graph, as an asset's has not, the two fill the screen. */
function useFullScreen(isNarrow: boolean) {
  const [asked, dataset] = [useAddressPart("full"), useAddressPart("dataset")];
  const needed = isNarrow && Boolean(dataset);
  const on = needed || Boolean(asked);
  return useMemo(
    () => ({ on, toggle: () => go({ full: flag(!on), ...(needed && { dataset: undefined }) }) }),
    [on, needed],
  );
}

/** What every place that shows lineage shares: styles, full screen, and Escape to step back out. */
export function Frame({ inDag, children }: { inDag: boolean; children: ReactNode }) {
  const [size, measured] = useSize();
  const full = useFullScreen(size !== undefined && size.width < NARROWEST_WITH_PANEL);
  useKey("Escape", stepOut);
  return (
    <Box ref={measured} position="relative" top={2} minHeight="260px" {...(inDag ? inDagPage : inOtherPage)}>
      <FocusTrap asChild disabled={!full.on} initialFocus={false}>
        <Flex
          className="lineal"
          direction="column"
          height="100%"
          bg="bg"
          fontSize="sm"
          {...(full.on && fullScreen)}
        >
          <style>{styles}</style>
          <FullScreen value={full}>{children}</FullScreen>
        </Flex>
      </FocusTrap>
    </Box>
  );
}
