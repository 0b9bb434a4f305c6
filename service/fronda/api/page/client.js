// Requests to the server.

function authorization(key) {
  // A header's characters are bytes, and the server compares them with the key's UTF-8.
  return key ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` } : {};
}

/** The JSON answer to a GET, or to a POST if there is a body. Every failure is a PageError. */
async function call(path, body, signal) {
  const key = $("key").value.trim();
  const fail = (message) => () => Promise.reject(new PageError(message));
  const response = await fetch(path, { method: body ? "POST" : "GET", headers: authorization(key), body: JSON.stringify(body), signal })
    .catch(fail("The server cannot be reached. Check your connection, and try again."));
  $("login").hidden = response.status !== 401;
  if (response.status === 401) {
    $("key").focus();
    throw new PageError(keyMessage(key));
  }
  if (response.ok) return response.json().catch(fail("The answer was cut off on its way here. Try again."));
  const problem = await response.json().catch(() => null);
  throw new PageError(refusalMessage(response, String(problem?.detail ?? ""), body));
}
