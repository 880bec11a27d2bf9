import { NativeSelect } from "@chakra-ui/react";

type Props = { label: string; value: string; options: [string, string][]; onChange: (value: string) => void };

/** `options` are pairs of a value and its text. */
export function Choice({ label, value, options, onChange }: Props) {
  return (
    <NativeSelect.Root size="xs" width="auto" flexShrink={0}>
      <NativeSelect.Field aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </NativeSelect.Field>
      <NativeSelect.Indicator />
    </NativeSelect.Root>
  );
}
