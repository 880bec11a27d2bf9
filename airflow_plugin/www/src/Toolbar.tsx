import { HStack, IconButton, Spacer } from "@chakra-ui/react";
import type { ReactNode } from "react";
import { FiMaximize2, FiMinimize2 } from "react-icons/fi";
import { flag, go, useAddressPart } from "./address";
import type { Graph } from "./api/types";
import { Filter } from "./graph/Filter";
import { Legend } from "./graph/Legend";
import { Search } from "./Search";

/** `drawn` is whether the view below is the graph, which has tools of its own. */
type Props = { graph?: Graph; drawn: boolean; children?: ReactNode };

export function Toolbar({ graph, drawn, children }: Props) {
  const full = useAddressPart("full");
  const datasets = graph?.nodes ?? [];
  const fullScreenLabel = full ? "Leave full screen" : "Full screen";
  return (
    <HStack paddingY={2} wrap="wrap" colorPalette="brand">
      {children}
      <Search nearby={datasets} />
      <Spacer />
      {drawn && <Filter datasets={datasets} />}
      {drawn && <Legend datasets={datasets} />}
      <IconButton
        size="xs"
        variant="outline"
        aria-label={fullScreenLabel}
        title={fullScreenLabel}
        onClick={() => go({ full: flag(!full) })}
      >
        {full ? <FiMinimize2 /> : <FiMaximize2 />}
      </IconButton>
    </HStack>
  );
}
