import { HStack, IconButton, Spacer } from "@chakra-ui/react";
import { type ReactNode, useContext } from "react";
import { FiMaximize2, FiMinimize2 } from "react-icons/fi";
import type { Graph } from "./api/types";
import { FullScreen } from "./Frame";
import { Filter } from "./graph/Filter";
import { Legend } from "./graph/Legend";
import { Search } from "./Search";

/** `drawn` is whether the view below is the graph, which has tools of its own. */
type Props = { graph?: Graph; drawn: boolean; children?: ReactNode };

export function Toolbar({ graph, drawn, children }: Props) {
  const full = useContext(FullScreen);
  const datasets = graph?.nodes ?? [];
  const fullScreenLabel = full.on ? "Leave full screen" : "Full screen";
  return (
    <HStack
      paddingY={2}
      wrap="wrap"
      colorPalette="brand"
      container="lineal / inline-size"
      position="relative"
      zIndex={7}
    >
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
        onClick={full.toggle}
      >
        {full.on ? <FiMinimize2 /> : <FiMaximize2 />}
      </IconButton>
    </HStack>
  );
}
