// The frame format of docs/protocol.md.
"use strict";

const LENGTHS = 8;

/** @typedef {{type: string, [field: string]: any}} Header */

/**
 * @param {Header} header
 * @param {Buffer} body
 * @returns {Buffer}
 */
function encode(header, body) {
  const text = Buffer.from(JSON.stringify(header));
  const lengths = Buffer.alloc(LENGTHS);
  lengths.writeUInt32BE(text.length, 0);
  lengths.writeUInt32BE(body.length, 4);
  return Buffer.concat([lengths, text, body]);
}

/** Cuts a byte stream into frames. The supervisor has checked their sizes. */
class Decoder {
  #bytes = Buffer.alloc(0);

  /**
   * @param {Buffer} data
   * @returns {Generator<{header: Header, body: string}>} the frames that `data` completes
   */
  *feed(data) {
    this.#bytes = Buffer.concat([this.#bytes, data]);
    while (this.#bytes.length >= LENGTHS) {
      const bytes = this.#bytes;
      const bodyStart = LENGTHS + bytes.readUInt32BE(0);
      const end = bodyStart + bytes.readUInt32BE(4);
      if (bytes.length < end) return;
      this.#bytes = bytes.subarray(end);
      yield {
        header: JSON.parse(bytes.toString("utf8", LENGTHS, bodyStart)),
        body: bytes.toString("utf8", bodyStart, end),
      };
    }
  }
}

module.exports = { Decoder, encode };
