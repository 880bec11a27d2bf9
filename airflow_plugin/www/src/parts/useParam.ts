import { useSearchParams } from "react-router-dom";

/** A setting of one screen, kept in the query string. An empty value clears it. */
export function useParam(name: string) {
  const [params, setParams] = useSearchParams();
  const set = (value: string, options?: { replace: boolean }) => {
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, options);
  };
  return [params.get(name) || undefined, set] as const;
}

/** A setting with fixed choices. The first stands in for anything else. */
export function useChoice<Value extends string>(name: string, choices: readonly [Value, ...Value[]]) {
  const [given, set] = useParam(name);
  return [choices.find((choice) => choice === given) ?? choices[0], set] as const;
}
