// Reads parsed YAML and settings, in which any value may be missing or of the wrong type.

export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function textOf(value: unknown): string {
  return String(value ?? "");
}

/** A single value counts as a list of one. */
export function listOf(value: unknown): unknown[] {
  return [value].flat().filter(Boolean);
}
