// The build's loader turns the file into its bytes.
declare module "*.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}

declare module "*.wasm.deflate" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
