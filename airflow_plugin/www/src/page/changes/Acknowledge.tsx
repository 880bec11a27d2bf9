import { Button, HStack, Input, Stack, Text } from "@chakra-ui/react";
import { type FormEvent, useState } from "react";
import { FiCheck } from "react-icons/fi";
import { postJson } from "../../api/client";
import { useRoute } from "../../api/lineal";
import { Prose } from "../../parts/Prose";
import type { Result } from "../../parts/useQuestion";
import { partName, useAwaiting } from "./Requests";

type Request = Result<"ChangeRequest">;

export function Acknowledge({ request, reload }: { request: Request; reload: () => Promise<unknown> }) {
  const [note, setNote] = useState("");
  const [sending, setSending] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const awaiting = useAwaiting();
  const route = useRoute();

  async function send(event: FormEvent) {
    event.preventDefault();
    setSending(true);
    const consent: Result<"Consent"> = { revision: request.revision, note: note.trim() || null };
    await postJson(route(["change", "acknowledge"], { key: request.id }), consent).then(
      () => setRefusal(undefined),
      (error: Error) => setRefusal(error.message),
    );
    // Also after a refusal, which may be because of a newer revision.
    await Promise.all([reload(), awaiting.mutate()]);
    setSending(false);
  }

  const mine = request.parts.filter((part) => part.awaits_me).map((part) => partName(part.owner));
  return (
    <Stack as="form" onSubmit={send} borderWidth={1} borderRadius="md" padding={3} bg="bg.muted">
      <Text>
        Acknowledge revision {request.revision} for <b>{mine.join(", ")}</b>. A push that alters your part
        voids this.
      </Text>
      <HStack>
        <Input
          size="sm"
          bg="bg"
          aria-label="Note"
          placeholder="Note (optional)"
          maxLength={2000}
          value={note}
          onChange={(event) => setNote(event.target.value)}
        />
        <Button type="submit" size="sm" loading={sending}>
          <FiCheck /> Acknowledge
        </Button>
      </HStack>
      {refusal && (
        <Text role="alert" color="fg.error">
          Not acknowledged. <Prose text={refusal} />
        </Text>
      )}
    </Stack>
  );
}
