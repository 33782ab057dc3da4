// Requests to the console's server.

import { say, t } from "./words.js";

const PATIENCE_MS = 15000;

async function ask(path, options) {
  let response, answer;
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    response = await fetch(`api/${path}`, { ...options, signal });
    answer = await response.json();
  } catch {
    throw new Error(t("The console's server does not answer", "控制台服务器无响应"));
  }
  if (response.ok) return answer;
  throw Object.assign(new Error(say(answer.problem)), { status: response.status });
}

export const get = (path, query = {}) => ask(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body = {}) =>
  ask(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
