import { HStack, Icon, Text } from "@chakra-ui/react";
import { Dotted } from "./Dotted";
import { kindOf } from "./kinds";
import { DatasetLink } from "./links";

type Props = { id?: string | null; type: string; children: string };

/** A name behind the icon of its kind. With a dataset's id, it opens that dataset's panel. */
export function Named({ id, type, children }: Props) {
  const name = <Dotted name={children} />;
  const { icon, label } = kindOf(type);
  return (
    <HStack gap={1.5} align="start" minWidth={0}>
      <Icon as={icon} role="img" aria-hidden={false} aria-label={label} color="fg.muted" marginTop="0.25em" />
      <Text overflowWrap="anywhere">
        {id && type !== "restricted" ? <DatasetLink id={id}>{name}</DatasetLink> : name}
      </Text>
    </HStack>
  );
}
