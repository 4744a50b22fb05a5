// The build's loader turns the file into its text.
declare module "*.css" {
  const text: string;
  export default text;
}
