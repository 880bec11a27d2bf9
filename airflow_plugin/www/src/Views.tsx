import { Badge, Button, ButtonGroup } from "@chakra-ui/react";
import { FiActivity, FiHelpCircle, FiShare2 } from "react-icons/fi";
import { MoveLink } from "./parts/links";

const VIEWS = [
  { name: "graph", label: "Graph", icon: <FiShare2 /> },
  { name: "drift", label: "Drift", icon: <FiActivity /> },
  { name: "gaps", label: "Gaps", icon: <FiHelpCircle /> },
] as const;
type View = (typeof VIEWS)[number]["name"];

export function Views({ view, counts }: { view: View; counts: { [name in View]?: number } }) {
  return (
    <ButtonGroup as="nav" aria-label="Lineage views" attached size="xs">
      {VIEWS.map(({ name, label, icon }) => (
        <Button key={name} asChild variant={name === view ? "solid" : "outline"} fontSize="sm">
          <MoveLink
            to={{ view: name === "graph" ? undefined : name }}
            aria-current={name === view ? "page" : undefined}
          >
            {icon}
            {label}
            {Boolean(counts[name]) && (
              <Badge size="xs" borderRadius="full" colorPalette={name === "drift" ? "warning" : "gray"}>
                {counts[name]}
              </Badge>
            )}
          </MoveLink>
        </Button>
      ))}
    </ButtonGroup>
  );
}
