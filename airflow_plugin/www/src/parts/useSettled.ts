import { useEffect, useState } from "react";

/** Follows `text` once it has stopped changing for a while. */
export function useSettled(text: string, milliseconds: number) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), milliseconds);
    return () => clearTimeout(timer);
  }, [text, milliseconds]);
  return settled;
}
