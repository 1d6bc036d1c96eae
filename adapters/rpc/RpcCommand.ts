import { isJsonObject, type JsonObject } from "../../lib/json.js";
import type { ImageContent } from "../../lib/messages.js";

/** Reads the fields of a command that came from outside. Each method throws an error that names a wrong field. */
export class RpcCommand {
  constructor(private readonly fields: JsonObject) {}

  /** The id, if it is of a kind that can be repeated in the response. */
  get id(): string | number | undefined {
    const { id } = this.fields;
    return typeof id === "string" || typeof id === "number" ? id : undefined;
  }

  /** Whether a field is there. Clients in other languages write `null` for one that is not. */
  has(name: string): boolean {
    return this.fields[name] !== undefined && this.fields[name] !== null;
  }

  /** A string that is not blank. */
  text(name: string): string {
    const value = this.optionalText(name);
    if (!value?.trim()) throw new Error(`"${name}" must be a string that is not empty.`);
    return value;
  }

  optionalText(name: string): string | undefined {
    const value = this.fields[name] ?? undefined;
    if (value !== undefined && typeof value !== "string") throw new Error(`"${name}" must be a string.`);
    return value;
  }

  flag(name: string): boolean {
    return this.oneOf(name, [true, false]);
  }

  oneOf<const T>(name: string, choices: readonly T[]): T {
    const value = this.fields[name] as T;
    if (!choices.includes(value)) throw new Error(`"${name}" must be one of ${choices.join(", ")}.`);
    return value;
  }

  images(): ImageContent[] {
    const images = this.fields.images ?? [];
    const isImage = (image: unknown): image is ImageContent =>
      isJsonObject(image) && typeof image.data === "string" && typeof image.mimeType === "string";
    if (!Array.isArray(images) || !images.every(isImage)) {
      throw new Error(`"images" must be a list of { type: "image", data, mimeType }.`);
    }
    return images.map(({ data, mimeType }) => ({ type: "image", data, mimeType }));
  }
}
