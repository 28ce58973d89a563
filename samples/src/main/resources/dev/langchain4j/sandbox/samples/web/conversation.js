// The conversations that this browser knows. Work stays in the one in which it began.

import { call } from "./server.js";
import { encode, Uploads } from "./uploads.js";

/**
 * Titles by id. The ids are the only keys to the conversations, and only this browser has them.
 * @returns {Record<string, string>}
 */
export const titles = () => JSON.parse(localStorage.getItem("conversations") ?? "{}");

/** Fires "change" when a conversation gets its id or is forgotten. */
export const conversations = new EventTarget();

/** @type {Map<string, Conversation>} */
const known = new Map();

export class Conversation {
  uploads = new Uploads();
  /** Whether a message is on its way to the server. */
  sending = false;
  /** @type {Promise<void> | undefined} */
  #starting;

  /** @param {string} id empty for a new conversation, which gets one when it is first used */
  constructor(id) {
    this.id = id;
    if (id) known.set(id, this);
  }

  /** @param {string} id */
  static of(id) {
    return known.get(id) ?? new Conversation(id);
  }

  get address() {
    return `/conversations/${this.id}/`;
  }

  /**
   * Its address, once the server has given it an id.
   * @param {string} title
   */
  async started(title) {
    if (!this.id) {
      await (this.#starting ??= this.#start(title).finally(() => (this.#starting = undefined)));
    }
    return this.address;
  }

  /** @param {string} title */
  async #start(title) {
    this.id = await (await call("/conversations", { method: "POST" })).text();
    known.set(this.id, this);
    this.#remember(title.slice(0, 80));
  }

  /**
   * Sends a message after the uploads before it, so that the model is told of them.
   * @param {string} text
   * @param {boolean} needsApproval
   */
  async send(text, needsApproval) {
    const pasted = this.uploads.pasted;
    await this.uploads.finished;
    const body = JSON.stringify({ text, files: await Promise.all(pasted.map(encode)) });
    const url = `${await this.started(text)}messages?approval=${needsApproval}`;
    await call(url, { method: "POST", body });
    pasted.forEach((file) => this.uploads.forget(file));
  }

  forget() {
    known.delete(this.id);
    this.#remember(undefined);
  }

  /** @param {string | undefined} title */
  #remember(title) {
    localStorage.setItem("conversations", JSON.stringify({ ...titles(), [this.id]: title }));
    conversations.dispatchEvent(new Event("change"));
  }
}
