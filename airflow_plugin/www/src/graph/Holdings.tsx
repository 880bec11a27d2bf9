/** Which cards hold personal data. Following it takes longer than the graph, so the marks come later. */
import { createContext, type ReactNode, useContext, useMemo } from "react";
import { useHoldings } from "../api/lineal";
import type { Holding } from "../api/types";
import { useSettled } from "../parts/useSettled";
import type { PlacedCard } from "./scene";

const Held = createContext(new Map<string, Holding>());

export const useHolding = (datasetId: string) => useContext(Held).get(datasetId);

export function Holdings({ cards, children }: { cards: PlacedCard[]; children: ReactNode }) {
  const ids = cards.flatMap(({ card }) =>
    "dataset" in card && card.dataset.type !== "restricted" ? card.id : [],
  );
  // Not at once, or the server would be busy with this while a click waits for its answer.
  const { data } = useHoldings(useSettled(ids.sort().join(), 300));
  const held = useMemo(() => new Map(data?.map((holding) => [holding.dataset_id, holding])), [data]);
  return <Held value={held}>{children}</Held>;
}
