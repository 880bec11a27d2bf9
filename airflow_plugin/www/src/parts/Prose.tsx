// biome-ignore-all lint/suspicious/noArrayIndexKey: the parts of a sentence have only their position

/** A message from the server, which puts commands between backticks. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));
}
