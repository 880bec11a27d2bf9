import { Badge, HStack, Icon, Input, InputGroup, Text } from "@chakra-ui/react";
import { useEffect, useRef, useState } from "react";
import { FiSearch } from "react-icons/fi";
import { useNavigationType } from "react-router-dom";
import { DriftTimeline } from "../drift/DriftTimeline";
import { Dotted } from "../parts/Dotted";
import { kindOf } from "../parts/kinds";
import { Listing } from "../parts/Listing";
import { PageLink } from "../parts/links";
import { Loaded } from "../parts/Notice";
import { useKey } from "../parts/useKey";
import { useParam } from "../parts/useParam";
import { useQuestion } from "../parts/useQuestion";
import { Awaiting } from "./changes/Requests";
import { graphOf } from "./place";
import { StoreHealth } from "./StoreHealth";
import { Topic } from "./Topic";

const steady = { keepPreviousData: true };

function Names({ q }: { q: string }) {
  return (
    <Loaded query={useQuestion("search", { q }, steady)}>
      {(nodes) => (
        <Topic title="By name">
          {nodes.length ? (
            <Listing
              label="Names"
              rows={nodes}
              columns={[
                [
                  "Name",
                  ({ id, dataset_id, name }) => (
                    <PageLink to={dataset_id ? graphOf(dataset_id, id) : graphOf(id)}>
                      <Dotted name={name} />
                    </PageLink>
                  ),
                ],
                [
                  "Kind",
                  ({ type }) => (
                    <HStack>
                      <Icon as={kindOf(type).icon} color="fg.muted" />
                      {kindOf(type).label}
                    </HStack>
                  ),
                  "25%",
                ],
                ["Platform", ({ platform }) => platform !== "asset" && platform, "20%"],
              ]}
            />
          ) : (
            <Text color="fg.muted">No name matches. Try a shorter part of it.</Text>
          )}
        </Topic>
      )}
    </Loaded>
  );
}

function Meanings({ q }: { q: string }) {
  return (
    <Loaded query={useQuestion("dictionary", { q, limit: 500 }, steady)}>
      {({ entries, truncated }) => {
        const described = entries.filter(
          (entry) => entry.description || entry.tags.length + entry.terms.length,
        );
        if (!described.length) return null;
        return (
          <Topic title="In the dictionary" advice={truncated && "There are more. Add a word to narrow them."}>
            <Listing
              label="Dictionary"
              rows={described}
              columns={[
                [
                  "Name",
                  ({ id, dataset_id, dataset, column }) => (
                    <PageLink to={graphOf(dataset_id, column ? id : undefined)}>
                      <Dotted name={column ? `${dataset}.${column}` : dataset} />
                    </PageLink>
                  ),
                  "40%",
                ],
                ["Description", ({ description }) => <Text lineClamp={3}>{description}</Text>],
                [
                  "Tags and terms",
                  ({ tags, terms }) =>
                    [...new Set([...tags, ...terms])].map((tag) => (
                      <Badge key={tag} marginRight={1}>
                        {tag}
                      </Badge>
                    )),
                  "20%",
                ],
              ]}
            />
          </Topic>
        );
      }}
    </Loaded>
  );
}

function LatestDrift() {
  return (
    <Topic title="Latest schema changes">
      <Loaded query={useQuestion("drift", { limit: 50 })}>
        {(events) => <DriftTimeline events={events} />}
      </Loaded>
    </Topic>
  );
}

export function Find() {
  const [q = "", setQ] = useParam("q");
  const input = useRef<HTMLInputElement>(null);
  const [timer, setTimer] = useState<ReturnType<typeof setTimeout>>();
  const navigation = useNavigationType();
  useKey("/", () => input.current?.focus());
  useEffect(() => () => clearTimeout(timer), [timer]);
  // The field runs ahead of the address while one types, and follows it on Back.
  useEffect(() => {
    const field = input.current;
    if (field && (navigation === "POP" || field !== document.activeElement)) field.value = q;
  }, [q, navigation]);
  const label = "Search names, descriptions and tags";
  return (
    <>
      <InputGroup startElement={<FiSearch />} maxWidth="xl">
        <Input
          ref={input}
          maxLength={200}
          type="search"
          borderColor="border.emphasized"
          aria-label={label}
          placeholder={`${label}  /`}
          onChange={({ target }) =>
            setTimer(setTimeout(() => setQ(target.value.trim(), { replace: true }), 150))
          }
        />
      </InputGroup>
      {q ? (
        <>
          <Names q={q} />
          <Meanings q={q} />
        </>
      ) : (
        <>
          <StoreHealth />
          <Awaiting />
          <LatestDrift />
        </>
      )}
    </>
  );
}
