import { Badge, HStack, Stack, Text } from "@chakra-ui/react";
import { FiAlertTriangle, FiColumns, FiEdit3, FiFilter, FiHelpCircle, FiSlash } from "react-icons/fi";
import { kindOf } from "../parts/kinds";
import { Named } from "../parts/Named";
import { Owners } from "../parts/Owners";
import { Paged } from "../parts/Paged";
import { Remark } from "../parts/Remark";
import type { Result } from "../parts/useQuestion";
import { isInSchema, parentName, shortName } from "../parts/words";

type Hit = Result<"Affected-Output"> | Result<"Unknown-Output">;

/** Worst first. */
const EFFECTS = [
  ["breaks", "Breaks", "Its own code fails", "red", FiAlertTriangle],
  ["blocked", "Blocked", "Fed by something that fails", "orange", FiSlash],
  ["values", "Other values", "Runs, with other values", "amber", FiEdit3],
  ["rows", "Other rows", "Runs, and picks other rows", "amber", FiFilter],
  ["schema", "Other columns", "Runs, and its columns change", "gray", FiColumns],
  ["unknown", "Unknown", "Behind a gap in lineage", "gray", FiHelpCircle],
] as const;

const effectOf = (hit: Hit) => ("effect" in hit ? hit.effect : "unknown");

function Entry({ hit }: { hit: Hit }) {
  const label = shortName(hit.name, hit.type);
  const place = isInSchema(hit.type) ? parentName({ name: hit.name, label }) : kindOf(hit.type).label;
  const detail = "reason" in hit ? hit.reason : hit.columns.join(", ");
  return (
    <Stack gap={0} title={hit.path.join(" → ")}>
      <Named id={hit.id} type={hit.type}>
        {label}
      </Named>
      <HStack
        align="start"
        justify="space-between"
        gap={3}
        paddingLeft={5}
        fontSize="xs"
        overflowWrap="anywhere"
      >
        <Text color="fg.muted" lineClamp={2}>
          {[place, detail].filter(Boolean).join(" · ")}
        </Text>
        <Text flexShrink={0} maxWidth="45%" textAlign="end">
          <Owners owners={hit.owners} />
        </Text>
      </HStack>
    </Stack>
  );
}

type Props = { impact: Pick<Result<"AssessedChange">, "affected" | "unknown" | "truncated"> };

/** What a change or an incident reaches, by effect. */
export function Affected({ impact: { affected, unknown, truncated } }: Props) {
  const hits = [...affected, ...unknown];
  return (
    <Stack gap={4}>
      {EFFECTS.map(([effect, label, meaning, palette, Shape]) => {
        const chosen = hits.filter((hit) => effectOf(hit) === effect);
        if (!chosen.length) return null;
        return (
          <Stack key={effect} role="group" aria-label={label} gap={1.5}>
            <HStack>
              <Badge colorPalette={palette}>
                <Shape /> {label} · {chosen.length.toLocaleString("en")}
              </Badge>
              <Remark>{meaning}</Remark>
            </HStack>
            <Paged items={chosen} first={10}>
              {(hit) => <Entry key={hit.type + hit.name + hit.id} hit={hit} />}
            </Paged>
          </Stack>
        );
      })}
      {!hits.length && <Text>Nothing that Lineal knows of is affected.</Text>}
      {truncated && <Remark>More is affected than can be listed.</Remark>}
    </Stack>
  );
}
