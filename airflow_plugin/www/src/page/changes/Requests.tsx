import { Badge, Stack } from "@chakra-ui/react";
import { FiArchive, FiBell, FiCheck, FiClock, FiGitPullRequest } from "react-icons/fi";
import { Choice } from "../../parts/Choice";
import { Listing } from "../../parts/Listing";
import { PageLink } from "../../parts/links";
import { Loaded, Notice } from "../../parts/Notice";
import { Remark } from "../../parts/Remark";
import { Time } from "../../parts/Time";
import { useChoice } from "../../parts/useParam";
import { type Result, useQuestion } from "../../parts/useQuestion";
import { place } from "../place";
import { Topic } from "../Topic";

type Summary = Result<"ChangeSummary">;

const limit = 1000;

export const useAwaiting = () =>
  useQuestion("changes", { awaiting_me: true, limit }, { refreshInterval: 30_000 });

export const partName = (owner: string | null) => owner ?? "Unowned assets";

export function Standing({ request: { closed, passed, awaits_me } }: { request: Summary }) {
  if (closed)
    return (
      <Badge colorPalette="gray">
        <FiArchive /> Closed
      </Badge>
    );
  if (passed)
    return (
      <Badge colorPalette="green">
        <FiCheck /> Agreed
      </Badge>
    );
  if (awaits_me)
    return (
      <Badge colorPalette="amber">
        <FiBell /> Awaits you
      </Badge>
    );
  return (
    <Badge colorPalette="gray">
      <FiClock /> Awaits others
    </Badge>
  );
}

function RequestTable({ requests }: { requests: Summary[] }) {
  return (
    <Listing
      label="Change requests"
      rows={requests}
      columns={[
        [
          "Change",
          ({ id, key, title, author }) => (
            <Stack gap={0} align="start">
              <PageLink to={place({ page: "changes", request: id })}>{title ?? key}</PageLink>
              <Remark>{[title && key, author && `by ${author}`].filter(Boolean).join(" ")}</Remark>
            </Stack>
          ),
        ],
        ["State", (request) => <Standing request={request} />, "9rem"],
        ["Still to agree", ({ missing }) => missing.map(partName).join(", "), "25%"],
        ["Updated", ({ updated_at }) => <Time at={updated_at} />, "10rem"],
      ]}
    />
  );
}

export function Awaiting() {
  const { data: requests } = useAwaiting();
  if (!requests?.length) return null;
  return (
    <Topic title="Awaiting your acknowledgement">
      <RequestTable requests={requests} />
    </Topic>
  );
}

const FILTERS: [string, string][] = [
  ["open", "Open"],
  ["mine", "Awaiting me"],
  ["closed", "Closed"],
];

export function Requests() {
  const [shown, setShown] = useChoice("shown", ["open", "mine", "closed"]);
  const requests = useQuestion("changes", {
    awaiting_me: shown === "mine",
    closed: shown === "closed",
    limit,
  });
  return (
    <Topic
      title="Change requests"
      advice="A change may be merged once each owner that it affects has acknowledged it."
      aside={<Choice label="Show" value={shown} options={FILTERS} onChange={setShown} />}
    >
      <Loaded query={requests}>
        {(found) =>
          found.length ? (
            <RequestTable requests={found} />
          ) : (
            <Notice
              icon={FiGitPullRequest}
              title={shown === "mine" ? "Nothing awaits you" : `No ${shown} change requests`}
            >
              Run <code>lineal gate</code> in your pull requests' CI, and each change is listed here for the
              owners that it affects.
            </Notice>
          )
        }
      </Loaded>
    </Topic>
  );
}
