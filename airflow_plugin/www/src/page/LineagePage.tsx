import { Heading } from "@chakra-ui/react";

export default function LineagePage() {
  return <Heading>Lineage</Heading>;
}
