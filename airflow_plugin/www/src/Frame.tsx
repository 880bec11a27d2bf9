import { Flex, FocusTrap } from "@chakra-ui/react";
import flowStyles from "@xyflow/react/dist/base.css?inline";
import type { ReactNode } from "react";
import { go, useAddressPart } from "./address";
import graphStyles from "./graph/graph.css?inline";
import { useKey } from "./parts/useKey";

// Nested, so that none of it reaches Airflow's own graph, which has the same class names.
const styles = `.lineal{${flowStyles}}${graphStyles}`;

// Airflow pulls a plugin 8px up, under its row of tabs.
const inPage = { position: "relative", top: 2, height: "100%", minHeight: "320px" } as const;
const fullScreen = { position: "fixed", inset: 0, zIndex: "modal", paddingX: 3, paddingBottom: 3 } as const;

function stepOut() {
  go((from) => {
    const innermost = (["edge", "dataset", "column", "focus", "full"] as const).find((key) => from[key]);
    return innermost ? { [innermost]: undefined } : {};
  });
}

/**
 * What every place that shows lineage shares: styles, full screen, and Escape to step back out.
 * `inset` is for a page that would cut off its sides.
 */
export function Frame({ inset, children }: { inset: boolean; children: ReactNode }) {
  const full = useAddressPart("full");
  useKey("Escape", stepOut);
  return (
    <FocusTrap asChild disabled={!full} initialFocus={false}>
      <Flex
        className="lineal"
        direction="column"
        bg="bg"
        fontSize="sm"
        paddingX={inset ? 2 : 0}
        {...(full ? fullScreen : inPage)}
      >
        <style>{styles}</style>
        {children}
      </Flex>
    </FocusTrap>
  );
}
