import { Box, chakra, Flex, Stack, Text } from "@chakra-ui/react";
import type { ReactNode } from "react";
import { DatasetLink } from "../parts/links";
import { Paged } from "../parts/Paged";
import { Remark } from "../parts/Remark";
import { Section } from "../parts/Section";
import { type Result, useQuestion } from "../parts/useQuestion";
import { lastPart } from "../parts/words";

const ENDS = {
  left: { one: "M8 2v12", many: "M0 2l10 6L0 14" },
  right: { one: "M32 2v12", many: "M40 2L30 8l10 6" },
};

function Keys({ columns }: { columns: string[] }) {
  return (
    <Text paddingX={2} paddingY={1} truncate title={columns.join(", ")}>
      {columns.join(", ")}
    </Text>
  );
}

function Head({ name, children }: { name: string; children: ReactNode }) {
  return (
    <Text paddingX={2} paddingY={1} bg="bg.muted" fontWeight="semibold" truncate title={name}>
      {children}
    </Text>
  );
}

/** One key: a row of this table's box, a line with crow's feet, and the other table's box. */
function Key({ id, link }: { id: string; link: Result<"Relationship"> }) {
  const referring = {
    id: link.dataset_id,
    name: link.dataset,
    columns: link.columns,
    count: link.one_to_one ? "one" : "many",
  } as const;
  const referred = {
    id: link.target_id,
    name: link.target,
    columns: link.target_columns,
    count: "one",
  } as const;
  const [own, other] = link.dataset_id === id ? [referring, referred] : [referred, referring];
  return (
    <Flex>
      <Flex
        flex={1}
        minWidth={0}
        align="end"
        borderInlineWidth={1}
        borderColor="border.emphasized"
        paddingBottom="1px"
      >
        <Keys columns={own.columns} />
      </Flex>
      <chakra.svg
        role="img"
        aria-label={`${own.count} to ${other.count}`}
        viewBox="0 0 40 16"
        width="40px"
        height="16px"
        alignSelf="end"
        marginBottom="5px"
        color="fg.muted"
      >
        <path
          d={`M0 8h40${ENDS.left[own.count]}${ENDS.right[other.count]}`}
          fill="none"
          stroke="currentColor"
        />
      </chakra.svg>
      <Box flex={1} minWidth={0} borderWidth={1} borderColor="border.emphasized" marginTop={1.5}>
        <Head name={other.name}>
          <DatasetLink id={other.id} panel="about">
            {lastPart(other.name)}
          </DatasetLink>
        </Head>
        <Keys columns={other.columns} />
      </Box>
    </Flex>
  );
}

/** An ER diagram of the tables one key away. */
export function Related({ id, name }: { id: string; name: string }) {
  const { data, error } = useQuestion("relationships", { id });
  const links = data?.relationships.filter((link) => [link.dataset_id, link.target_id].includes(id)) ?? [];
  const ownWidth = "calc(50% - 20px)";
  return (
    <Section title="Related tables">
      {links.length ? (
        <Stack as="figure" aria-label="Related tables" gap={0} fontSize="xs">
          <Box width={ownWidth} borderWidth={1} borderColor="border.emphasized" borderBottomWidth={0}>
            <Head name={name}>{lastPart(name)}</Head>
          </Box>
          <Paged items={links} first={10}>
            {(link) => <Key key={JSON.stringify(link)} id={id} link={link} />}
          </Paged>
          <Box
            width={ownWidth}
            height={1}
            borderWidth={1}
            borderColor="border.emphasized"
            borderTopWidth={0}
          />
        </Stack>
      ) : (
        <Remark>
          {error?.message ??
            (data ? "No keys are known. Foreign keys and dbt's relationships tests show here." : "Loading…")}
        </Remark>
      )}
    </Section>
  );
}
