import { Badge, Button, ButtonGroup, HStack, IconButton, Spacer } from "@chakra-ui/react";
import { FiActivity, FiHelpCircle, FiMaximize2, FiMinimize2, FiShare2 } from "react-icons/fi";
import { Link } from "react-router-dom";
import { flag, useAddress } from "./address";
import type { Node } from "./api/types";
import { Legend } from "./graph/Legend";
import { Reach } from "./graph/Reach";
import { Search } from "./Search";

const VIEWS = [
  { name: "graph", label: "Graph", icon: <FiShare2 /> },
  { name: "drift", label: "Drift", icon: <FiActivity /> },
  { name: "gaps", label: "Gaps", icon: <FiHelpCircle /> },
] as const;
type View = (typeof VIEWS)[number]["name"];

type Props = { view: View; counts: { [name in View]?: number }; datasets: Node[] };

export function Toolbar({ view, counts, datasets }: Props) {
  const { address, go, linkTo } = useAddress();
  const fullScreenLabel = address.full ? "Leave full screen" : "Full screen";
  return (
    <HStack paddingY={2} wrap="wrap" colorPalette="brand">
      <ButtonGroup as="nav" aria-label="Lineage views" attached size="xs">
        {VIEWS.map(({ name, label, icon }) => (
          <Button key={name} asChild variant={name === view ? "solid" : "outline"} fontSize="sm">
            <Link
              to={linkTo({ view: name === "graph" ? undefined : name })}
              aria-current={name === view ? "page" : undefined}
            >
              {icon}
              {label}
              {Boolean(counts[name]) && (
                <Badge size="xs" borderRadius="full" colorPalette={name === "drift" ? "warning" : "gray"}>
                  {counts[name]}
                </Badge>
              )}
            </Link>
          </Button>
        ))}
      </ButtonGroup>
      <Search nearby={datasets} />
      <Spacer />
      {view === "graph" && !address.focus && <Reach />}
      {view === "graph" && <Legend />}
      <IconButton
        size="xs"
        variant="outline"
        aria-label={fullScreenLabel}
        title={fullScreenLabel}
        onClick={() => go({ full: flag(!address.full) })}
      >
        {address.full ? <FiMinimize2 /> : <FiMaximize2 />}
      </IconButton>
    </HStack>
  );
}
