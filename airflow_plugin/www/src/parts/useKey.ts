import { useEffect } from "react";

/** Runs `action` on a key, unless the key was typed into a field or meant for a dialog. */
export function useKey(key: string, action: () => void) {
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const taken = (event.target as Element).closest("input, textarea, select, [role=dialog], [role=menu]");
      if (event.key !== key || event.defaultPrevented || event.ctrlKey || event.metaKey || taken) return;
      event.preventDefault();
      action();
    };
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, [key, action]);
}
