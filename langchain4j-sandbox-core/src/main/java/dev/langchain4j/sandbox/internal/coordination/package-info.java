/**
 * Lets instances that share a store agree on who may change a conversation, on what is unsaved, and
 * on what was deleted. It needs only records that can be created, listed and deleted, which
 * docs/stored-formats.md describes.
 */
package dev.langchain4j.sandbox.internal.coordination;
