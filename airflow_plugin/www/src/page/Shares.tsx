import { Box, Grid, Text } from "@chakra-ui/react";
import { PageLink } from "../parts/links";
import { Paged } from "../parts/Paged";
import type { Result } from "../parts/useQuestion";
import { place } from "./place";
import { Topic } from "./Topic";

type Props = { title: string; filter: "dag" | "owner"; shares: Result<"NamedShare">[] };

/** The least covered first. A name narrows the page to that Dag or owner. */
export function Shares({ title, filter, shares }: Props) {
  return (
    <Topic title={title} advice={!shares.length && "None."}>
      <Paged items={[...shares].sort((a, b) => a.percent - b.percent)} first={5}>
        {({ name, percent, covered, total }) => (
          <Grid key={name} templateColumns="minmax(0, 1fr) 4rem 4.5rem" alignItems="center" gap={2}>
            <Text truncate title={name}>
              <PageLink to={place({ page: "coverage", [filter]: name })}>{name}</PageLink>
            </Text>
            <Box height={1.5} bg="bg.emphasized" borderRadius="full" overflow="hidden">
              <Box height="100%" bg="fg.info" style={{ width: `${percent}%` }} />
            </Box>
            <Text color="fg.muted" textAlign="end" fontSize="xs">
              {covered} of {total}
            </Text>
          </Grid>
        )}
      </Paged>
    </Topic>
  );
}
