import { useCallback, useState } from "react";

export type Size = { width: number; height: number };

/** The size of the element that gets the returned ref. */
export function useSize() {
  const [size, setSize] = useState<Size>();
  const measured = useCallback((element: HTMLDivElement) => {
    const observer = new ResizeObserver(() =>
      setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [size, measured] as const;
}
