import { Badge, Grid, Heading, HStack, Stack, Text } from "@chakra-ui/react";
import { FiCheck, FiClock } from "react-icons/fi";
import { Affected } from "../../answers/Affected";
import { Commit } from "../../drift/Origin";
import { OutsideLink } from "../../parts/links";
import { Loaded } from "../../parts/Notice";
import { Owners } from "../../parts/Owners";
import { Paged } from "../../parts/Paged";
import { Remark } from "../../parts/Remark";
import { Time } from "../../parts/Time";
import { type Result, useQuestion } from "../../parts/useQuestion";
import { counted, spoken } from "../../parts/words";
import { Topic } from "../Topic";
import { Acknowledge } from "./Acknowledge";
import { Edits } from "./Edits";
import { partName, Standing } from "./Requests";

function Part({ part: { owner, assets, people, acknowledgements, awaits_me } }: { part: Result<"Part"> }) {
  const agreed = acknowledgements.length > 0;
  return (
    <Stack role="group" aria-label={partName(owner)} gap={0} paddingY={1}>
      <HStack justify="space-between">
        <Text overflowWrap="anywhere" title={assets.join("\n")}>
          <b>{partName(owner)}</b> · {counted(assets.length, "asset")}
        </Text>
        <Badge colorPalette={agreed ? "green" : awaits_me ? "amber" : "gray"}>
          {agreed ? <FiCheck /> : <FiClock />}{" "}
          {agreed ? "Acknowledged" : awaits_me ? "Awaits you" : "Waiting"}
        </Badge>
      </HStack>
      {acknowledgements.map(({ person, at, note }) => (
        <Remark key={person + at}>
          {person}, <Time at={at} />
          {note && `: ${note}`}
        </Remark>
      ))}
      {!agreed && !awaits_me && (
        <Remark>Ask {people.length ? <Owners owners={people} /> : "anyone but the author"}</Remark>
      )}
    </Stack>
  );
}

function Events({ history }: { history: Result<"ReviewEvent">[] }) {
  return (
    <Paged items={[...history].reverse()} first={10}>
      {(event) => (
        <Remark key={JSON.stringify(event)}>
          <Time at={event.at} /> {spoken(event.kind)} revision {event.revision}
          {event.person && `, ${event.person}`}
          {event.owner && ` for ${event.owner}`}
        </Remark>
      )}
    </Paged>
  );
}

function Title({ request }: { request: Result<"ChangeRequest"> }) {
  const { key, title, author, revision, head, url } = request;
  return (
    <Stack gap={0}>
      <HStack>
        <Heading as="h2" size="lg" overflowWrap="anywhere">
          {title ?? key}
        </Heading>
        <Standing request={request} />
      </HStack>
      <HStack color="fg.muted" wrap="wrap" columnGap={3} rowGap={0}>
        <span>
          {key} {author && `by ${author}`}
        </span>
        <span>Revision {revision}</span>
        {head && <Commit id={head} />}
        {url && <OutsideLink url={url} />}
      </HStack>
      {request.restricted && (
        <Remark>
          Some of it lies in Dags that you may not read. Ask an Airflow administrator for access.
        </Remark>
      )}
    </Stack>
  );
}

export function Review({ id }: { id: string }) {
  // One acknowledges the revision that one has read, so a newer one must not slip in unseen.
  const query = useQuestion(
    "change",
    { key: id },
    { revalidateOnFocus: false, revalidateOnReconnect: false },
  );
  return (
    <Loaded query={query}>
      {(request) => (
        <>
          <Title request={request} />
          <Grid templateColumns="repeat(auto-fit, minmax(min(26rem, 100%), 1fr))" columnGap={10} rowGap={6}>
            <Stack gap={6}>
              <Topic title="What changes">
                <Edits diff={request.diff} />
              </Topic>
              <Topic title="What it affects">
                <Affected impact={request.diff} />
              </Topic>
            </Stack>
            <Stack gap={6}>
              {request.awaits_me && <Acknowledge request={request} reload={query.mutate} />}
              <Topic title="Who must agree" advice={!request.parts.length && "Nobody."}>
                <Paged items={request.parts} first={20}>
                  {(part) => <Part key={part.owner} part={part} />}
                </Paged>
              </Topic>
              <Topic title="History">
                <Events history={request.history} />
              </Topic>
            </Stack>
          </Grid>
        </>
      )}
    </Loaded>
  );
}
