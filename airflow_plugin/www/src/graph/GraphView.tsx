import { Box } from "@chakra-ui/react";
import { ReactFlowProvider } from "@xyflow/react";
import { useMemo } from "react";
import { type Address, useAddress } from "../address";
import { useDatasetGraph, useDatasets, useHops, useTrace } from "../api/lineal";
import type { Graph } from "../api/types";
import { Notice } from "../parts/Notice";
import { useSame } from "../parts/useSame";
import { useSize } from "../parts/useSize";
import { Canvas } from "./Canvas";
import { grownBy, withoutKinds, withUnseen } from "./extent";
import { inNameOrder } from "./fold";
import { Holdings } from "./Holdings";
import { columnPath, focused, startOf } from "./model";
import { StatusBar } from "./StatusBar";
import { useScene } from "./scene";
import { WireDetail } from "./WireDetail";

/** The place's graph, or the one that it was narrowed to, as grown and filtered. */
function useLineage(around: Graph, address: Address) {
  const hide = useSame(address.hide);
  const focus = useDatasetGraph(address.focus);
  const { data: hops, error } = useHops(address.grow);
  const base = useMemo(
    () => inNameOrder(focus.data ? focused(focus.data, around) : around),
    [focus.data, around],
  );
  const whole = useMemo(() => grownBy(base, hops.map(inNameOrder)), [base, hops]);
  const lineage = useMemo(() => withoutKinds(withUnseen(whole), hide), [whole, hide]);
  const grown = useSame(whole.nodes.slice(base.nodes.length).map(({ id }) => id));
  // biome-ignore lint/correctness/useExhaustiveDependencies: it changes with the answer, not before that comes
  const subject = useMemo(
    () => [hide, address.up, address.down, address.at, startOf(focus.data)?.id].join(),
    [hide, base],
  );
  return { lineage, grown, subject, focus, error };
}

/** The graph of any place: `around` is the lineage of the Dag, run, task or asset whose page this is. */
export function GraphView({ around }: { around: Graph }) {
  const address = useAddress();
  const [screen, measured] = useSize();
  const { lineage, grown, subject, focus, error } = useLineage(around, address);
  const column = useTrace(address.column, Boolean(address.indirect));
  const more = useSame(address.more);
  const details = useDatasets(address.open);
  const path = useMemo(() => column.data && columnPath(column.data), [column.data]);
  const scene = useScene(lineage, {
    path,
    opened: details.data,
    selected: address.dataset,
    more,
    grown,
    subject,
  });

  const lit = startOf(column.data);
  const centre = address.dataset ?? lit?.dataset_id ?? undefined;
  const wire = scene.wires.find(({ id }) => id === address.edge);
  const shot = { subject: [subject, lit?.id, column.data?.edges.length, address.full].join(), centre };
  return (
    <Box ref={measured} height="100%" position="relative" overflow="hidden">
      <StatusBar
        lineage={lineage}
        focus={focus}
        column={column}
        problem={(details.error ?? error)?.message}
      />
      {scene.cards.length ? (
        <Holdings cards={scene.cards}>
          <ReactFlowProvider>
            {screen && <Canvas scene={scene} screen={screen} {...shot} />}
          </ReactFlowProvider>
        </Holdings>
      ) : (
        <Notice title="Nothing to show">Clear a choice above to see more.</Notice>
      )}
      {wire && <WireDetail edges={wire.edges} path={wire.onPath ? path : undefined} />}
    </Box>
  );
}
