export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** `ml_model` becomes `Ml model`. */
export const spoken = (name: string) => sentence(name.replaceAll("_", " "));

/** What comes before the label in a full name: a table's database and schema, or a file's folder. */
export const parentName = ({ name, label }: { name: string; label: string }) =>
  name.endsWith(label) ? name.slice(0, Math.max(0, name.length - label.length - 1)) : "";

export const lastPart = (name: string) => name.split(name.includes("/") ? "/" : ".").at(-1) || name;

export const isInSchema = (type: string) => ["table", "view", "dataset"].includes(type);

/** Without the schema or folder, and without the project and kind that dbt puts before a metric's name. */
export const shortName = (name: string, type: string) =>
  isInSchema(type) || type === "file" ? lastPart(name) : (name.split(`.${type}:`).at(-1) ?? name);

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
] as const;

export function duration(seconds: number) {
  const [unit, size] = UNITS.find(([, length]) => seconds >= length) ?? ["ms", 0.001];
  return `${(seconds / size).toLocaleString("en", { maximumSignificantDigits: 3 })} ${unit}`;
}
