import { Box, Flex } from "@chakra-ui/react";
import { ReactFlowProvider } from "@xyflow/react";
import { useCallback, useMemo, useState } from "react";
import { useAddress } from "../address";
import { useDatasets, useTrace } from "../api/lineal";
import { useSame } from "../parts/useSame";
import { Canvas } from "./Canvas";
import type { Size } from "./camera";
import { columnPath, focused, type Lineage, startOf } from "./model";
import { StatusBar } from "./StatusBar";
import { useScene } from "./scene";
import { WireDetail } from "./WireDetail";

function useSize() {
  const [size, setSize] = useState<Size>();
  const measured = useCallback((element: HTMLDivElement) => {
    const observer = new ResizeObserver(() =>
      setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [size, measured] as const;
}

/** The graph of any place: `around` is the lineage of the Dag, run, task or asset whose page this is. */
export function GraphView({ around }: { around: Lineage }) {
  const { address } = useAddress();
  const [screen, measured] = useSize();
  const focus = useTrace(address.focus);
  const column = useTrace(address.column, Boolean(address.indirect));
  const [open, more] = [useSame(address.open), useSame(address.more)];
  const details = useDatasets(open);

  const lineage = useMemo(() => (focus.data ? focused(focus.data, around) : around), [focus.data, around]);
  const path = useMemo(() => column.data && columnPath(column.data), [column.data]);
  const opened = useMemo(
    () => details.data?.filter(({ id }) => open.includes(id)) ?? [],
    [details.data, open],
  );
  const scene = useScene(lineage, { path, opened, selected: address.dataset, more });

  const lit = startOf(column.data);
  const subject = [startOf(focus.data)?.id, lit?.id, address.full].join();
  const centre = address.dataset ?? lit?.dataset_id ?? undefined;
  const wire = scene.wires.find(({ id }) => id === address.edge);
  return (
    <Flex direction="column" height="100%">
      <StatusBar lineage={lineage} focus={focus} column={column} problem={details.error?.message} />
      <Box ref={measured} flex={1} minHeight={0} position="relative">
        <ReactFlowProvider>
          {screen && <Canvas scene={scene} screen={screen} subject={subject} centre={centre} />}
        </ReactFlowProvider>
        {wire && <WireDetail edges={wire.edges} path={wire.tone === "lit" ? path : undefined} />}
      </Box>
    </Flex>
  );
}
