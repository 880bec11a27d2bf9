import { Combobox, createListCollection, Icon, Stack, Text } from "@chakra-ui/react";
import { useMemo, useRef, useState } from "react";
import { go } from "./address";
import { useSearch } from "./api/lineal";
import type { Node } from "./api/types";
import { kindOf } from "./parts/kinds";
import { useKey } from "./parts/useKey";
import { useSettled } from "./parts/useSettled";

/** Searches the whole store. A match that is not among `nearby` gets a graph of its own. */
export function Search({ nearby }: { nearby: Node[] }) {
  const [text, setText] = useState("");
  const { data, error, isLoading } = useSearch(useSettled(text.trim(), 120));
  const input = useRef<HTMLInputElement>(null);
  useKey("/", () => input.current?.focus());
  const matches = useMemo(
    () => createListCollection({ items: data ?? [], itemToValue: (n) => n.id, itemToString: (n) => n.name }),
    [data],
  );
  // Matches come after the typing, and Enter must still take the first.
  const [pointed, setPointed] = useState<string | null>(null);
  const highlighted = data?.find(({ id }) => id === pointed) ?? data?.[0];

  const show = (node: Node) => {
    const dataset = node.dataset_id ?? node.id;
    const focus = nearby.some(({ id }) => id === dataset) ? undefined : dataset;
    const column = node.dataset_id ? node.id : undefined;
    go({ view: undefined, panel: undefined, edge: undefined, dataset, column, focus });
  };

  return (
    <Combobox.Root
      collection={matches}
      size="xs"
      flex="100 1 80px"
      maxWidth="260px"
      value={[]}
      highlightedValue={highlighted?.id ?? null}
      onHighlightChange={({ highlightedValue }) => setPointed(highlightedValue)}
      selectionBehavior="clear"
      positioning={{ sameWidth: false, placement: "bottom-start" }}
      onInputValueChange={({ inputValue }) => {
        setText(inputValue);
        setPointed(null);
      }}
      onValueChange={({ items: [node] }) => node && show(node)}
    >
      <Combobox.Control>
        <Combobox.Input
          ref={input}
          aria-label="Find a dataset or column"
          placeholder="Find a dataset or column  /"
        />
      </Combobox.Control>
      <Combobox.Positioner>
        <Combobox.Content width="380px" maxHeight="320px">
          <Combobox.Empty>
            {error?.message ??
              (isLoading || !data ? "Searching…" : "No match. Try a shorter part of the name.")}
          </Combobox.Empty>
          {matches.items.map((node) => (
            <Combobox.Item key={node.id} item={node} justifyContent="start" gap={2}>
              <Icon as={kindOf(node.type).icon} color="fg.muted" />
              <Stack gap={0} minWidth={0}>
                <Text truncate fontWeight="medium">
                  {node.label}
                </Text>
                <Text truncate color="fg.muted">
                  {kindOf(node.type).label} · {node.name}
                </Text>
              </Stack>
            </Combobox.Item>
          ))}
        </Combobox.Content>
      </Combobox.Positioner>
    </Combobox.Root>
  );
}
