import { Badge, Flex, HStack, Stack } from "@chakra-ui/react";
import { FiGitPullRequest, FiPieChart, FiSearch, FiShield } from "react-icons/fi";
import { Link, Navigate } from "react-router-dom";
import { useAddress } from "../address";
import { DatasetLineage } from "../DatasetLineage";
import { DatasetPanel } from "../dataset/DatasetPanel";
import { useParam } from "../parts/useParam";
import { Coverage } from "./Coverage";
import { Requests, useAwaiting } from "./changes/Requests";
import { Review } from "./changes/Review";
import { Find } from "./Find";
import { Privacy } from "./Privacy";
import { graphOf, place } from "./place";

function Changes() {
  const [request] = useParam("request");
  return request ? <Review key={request} id={request} /> : <Requests />;
}

const PAGES = [
  { name: undefined, label: "Search", icon: <FiSearch />, Body: Find },
  { name: "changes", label: "Change requests", icon: <FiGitPullRequest />, Body: Changes },
  { name: "privacy", label: "Personal data", icon: <FiShield />, Body: Privacy },
  { name: "coverage", label: "Coverage", icon: <FiPieChart />, Body: Coverage },
] as const;

function Pages({ current }: { current: string | undefined }) {
  const awaiting = useAwaiting().data?.length;
  return (
    <HStack as="nav" aria-label="Lineage pages" gap={0} borderBottomWidth={2} borderColor="border.emphasized">
      {PAGES.map(({ name, label, icon }) => (
        <HStack
          key={label}
          asChild
          paddingX={4}
          paddingY={2}
          marginBottom="-2px"
          borderBottomWidth={2}
          borderColor="transparent"
          color="fg.muted"
          fontSize="md"
          fontWeight="medium"
          _hover={{ color: "fg" }}
          _currentPage={{ color: "fg", borderColor: "brand.solid" }}
        >
          <Link to={place({ page: name })} aria-current={name === current ? "page" : undefined}>
            {icon} {label}
            {name === "changes" && Boolean(awaiting) && (
              <Badge borderRadius="full" colorPalette="amber" title="Awaiting your acknowledgement">
                {awaiting}
              </Badge>
            )}
          </Link>
        </HStack>
      ))}
    </HStack>
  );
}

/** The page in Airflow's navigation, for all that belongs to no one Dag. */
export default function LineagePage() {
  const address = useAddress();
  const [name] = useParam("page");
  const [around] = useParam("around");
  const page = PAGES.find((each) => each.name === name) ?? PAGES[0];
  // The panel's crosshair asks for a graph, which a list does not have.
  if (address.focus && !around) return <Navigate replace to={graphOf(address.focus, address.column)} />;
  return (
    <>
      <Pages current={page.name} />
      {around ? (
        <DatasetLineage key={around} datasetId={around} />
      ) : (
        <Flex flex={1} minHeight={0} colorPalette="brand">
          <Stack
            key={page.label}
            flex={1}
            minWidth={0}
            overflowY="auto"
            padding={4}
            gap={6}
            css={{ "& > *": { flexShrink: 0 } }}
          >
            <page.Body />
          </Stack>
          {address.dataset && <DatasetPanel id={address.dataset} />}
        </Flex>
      )}
    </>
  );
}
