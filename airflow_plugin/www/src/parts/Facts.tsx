import { Box, Grid } from "@chakra-ui/react";
import { Fragment, type ReactNode } from "react";

/** Labelled values. Those that are absent or empty are left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  return (
    <Grid as="dl" templateColumns="fit-content(40%) minmax(0, 1fr)" columnGap={4} rowGap={1}>
      {facts
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <Fragment key={label}>
            <Box as="dt" color="fg.muted">
              {label}
            </Box>
            <Box as="dd" overflowWrap="anywhere">
              {value}
            </Box>
          </Fragment>
        ))}
    </Grid>
  );
}
