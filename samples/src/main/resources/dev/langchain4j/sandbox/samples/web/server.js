// Requests to the server. Each fails with a sentence for the user, and any status as its cause.

const NO_ANSWER = "The server does not answer. Try again.";

/** Longer than the server holds a request for events. */
const TIMEOUT_MS = 120_000;

/**
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function call(url, options) {
  // Only the wait for the answer's start is bounded, since a large download takes its time.
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS);
  const signal = AbortSignal.any([timeout.signal, options?.signal ?? timeout.signal]);
  const response = await fetch(url, { ...options, signal })
    .catch(() => Promise.reject(new Error(NO_ANSWER)))
    .finally(() => clearTimeout(timer));
  if (!response.ok) throw new Error(await response.text(), { cause: response.status });
  return response;
}

/**
 * Uploads a file with XMLHttpRequest, since fetch reports no progress.
 * @param {string} url
 * @param {File} file
 * @param {(fraction: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function put(url, file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    signal.onabort = () => request.abort();
    request.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 1);
    request.onloadend = () =>
      request.status === 204 ? resolve() : reject(new Error(request.responseText || NO_ANSWER));
    request.open("PUT", url);
    request.send(file);
  });
}

/**
 * Saves what a link leads to. Left to the browser, a failure would show no reason.
 * @param {HTMLAnchorElement} link
 */
export async function download(link) {
  link.ariaBusy = "true";
  try {
    const response = await call(link.href);
    const name = response.headers.get("Content-Disposition")?.split("''")[1] ?? "";
    const content = await response
      .blob()
      .catch(() => Promise.reject(new Error("The download broke off. Try again.")));
    // With its own type, an SVG at this address would be a page of our origin.
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    const saver = document.createElement("a");
    Object.assign(saver, { href, download: decodeURIComponent(name) }).click();
    setTimeout(() => URL.revokeObjectURL(href), TIMEOUT_MS);
  } finally {
    link.ariaBusy = null;
  }
}
