import { Stack, Text } from "@chakra-ui/react";
import type { ReactNode } from "react";
import type { DatasetDetail } from "../api/types";
import { Facts } from "../parts/Facts";
import { kindOf } from "../parts/kinds";
import { OutsideLink } from "../parts/links";
import { Owners } from "../parts/Owners";
import { Time } from "../parts/Time";
import { spoken } from "../parts/words";
import { Related } from "./Related";

export function About({ dataset }: { dataset: DatasetDetail }) {
  const properties = Object.entries(dataset.properties).map(([key, value]): [string, ReactNode] => [
    spoken(key),
    value,
  ]);
  return (
    <Stack gap={3}>
      {dataset.description && (
        <Text whiteSpace="pre-line" overflowWrap="anywhere">
          {dataset.description}
        </Text>
      )}
      <Facts
        facts={[
          ["Kind", kindOf(dataset.type).label],
          ["Owner", <Owners key="owners" owners={dataset.owners} />],
          ["Contact", dataset.contacts.length > 0 && <Owners key="contacts" owners={dataset.contacts} />],
          ["Link", dataset.url && <OutsideLink key="url" url={dataset.url} />],
          ["Tags", dataset.tags.join(", ")],
          ["Newest row", dataset.loaded_at && <Time key="at" at={dataset.loaded_at} />],
          ...properties,
          ["Stored in", dataset.instance.includes("://") && dataset.instance],
          ["Lineage gap", dataset.gap],
        ]}
      />
      {["table", "view"].includes(dataset.type) && <Related id={dataset.id} name={dataset.name} />}
    </Stack>
  );
}
