// Words for what Node throws.

const FILE_FAULTS: Record<string, string> = {
  ENOENT: "it does not exist",
  ENOTDIR: "it does not exist",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

export function whyUnreadable(error: unknown): string {
  return FILE_FAULTS[codeOf(error)] ?? messageOf(error);
}
