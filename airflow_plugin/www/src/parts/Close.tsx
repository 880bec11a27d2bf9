import { FiX } from "react-icons/fi";

export function Close({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <button type="button" className="lineal-quiet" aria-label={label} title={label} onClick={onClick}>
      <FiX />
    </button>
  );
}
