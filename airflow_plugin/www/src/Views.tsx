import { Badge, Button, ButtonGroup } from "@chakra-ui/react";
import type { MouseEvent } from "react";
import { FiActivity, FiHelpCircle, FiShare2 } from "react-icons/fi";
import { go } from "./address";

const VIEWS = [
  { name: "graph", label: "Graph", icon: <FiShare2 /> },
  { name: "drift", label: "Drift", icon: <FiActivity /> },
  { name: "gaps", label: "Gaps", icon: <FiHelpCircle /> },
] as const;
type View = (typeof VIEWS)[number]["name"];

/** A plain click keeps the rest of the address. Any other is the browser's, as on every link. */
function show(name: View, event: MouseEvent) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go({ view: name === "graph" ? undefined : name });
}

export function Views({ view, counts }: { view: View; counts: { [name in View]?: number } }) {
  return (
    <ButtonGroup as="nav" aria-label="Lineage views" attached size="xs">
      {VIEWS.map(({ name, label, icon }) => (
        <Button key={name} asChild variant={name === view ? "solid" : "outline"} fontSize="sm">
          <a
            href={`${location.pathname}?view=${name}`}
            aria-current={name === view ? "page" : undefined}
            onClick={(event) => show(name, event)}
          >
            {icon}
            {label}
            {Boolean(counts[name]) && (
              <Badge size="xs" borderRadius="full" colorPalette={name === "drift" ? "warning" : "gray"}>
                {counts[name]}
              </Badge>
            )}
          </a>
        </Button>
      ))}
    </ButtonGroup>
  );
}
