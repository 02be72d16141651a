/** Its message continues a sentence that begins with the value: "is not a number." */
export class BadValue extends Error {}

export type Convert = (text: string) => string;
