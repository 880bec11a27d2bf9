import { Flex, FocusTrap } from "@chakra-ui/react";
import flowStyles from "@xyflow/react/dist/base.css?inline";
import type { ReactNode } from "react";
import { useAddress } from "./address";
import graphStyles from "./graph/graph.css?inline";
import { useKey } from "./parts/useKey";

// Nested, so that none of it reaches Airflow's own graph, which has the same class names.
const styles = `.lineal{${flowStyles}}${graphStyles}`;

// Airflow pulls a plugin 8px up, under its row of tabs.
const inPage = { position: "relative", top: 2, height: "100%", minHeight: "360px" } as const;
const fullScreen = { position: "fixed", inset: 0, zIndex: "modal", paddingX: 3, paddingBottom: 3 } as const;

/** What every place that shows lineage shares: styles, full screen, and Escape to step back out. */
export function Frame({ children }: { children: ReactNode }) {
  const { address, go } = useAddress();
  useKey("Escape", () => {
    const innermost = (["edge", "dataset", "column", "focus", "full"] as const).find((key) => address[key]);
    if (innermost) go({ [innermost]: undefined });
  });
  return (
    <FocusTrap asChild disabled={!address.full} initialFocus={false}>
      <Flex
        className="lineal"
        direction="column"
        bg="bg"
        fontSize="sm"
        {...(address.full ? fullScreen : inPage)}
      >
        <style>{styles}</style>
        {children}
      </Flex>
    </FocusTrap>
  );
}
