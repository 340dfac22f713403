// Requests to the server. Browsers send a host's cookies to all its ports, and an agent may listen on one of them.
// Storage belongs to one port, so the login's token is kept there and sent as a header.

export class SignedOut extends Error {}

// request returns a successful response, or throws an error whose message is fit to show.
export async function request(address, form) {
  const response = await fetch(address, {
    method: form ? "POST" : "GET",
    body: form,
    headers: { "Gavel-Login": localStorage.login ?? "" },
  }).catch(() => {
    throw new Error("The server cannot be reached. Nothing that you typed is lost: try again.");
  });
  if (response.ok) return response;
  const fromGavel = response.headers.get("Content-Type")?.startsWith("text/plain");
  const message = fromGavel ? (await response.text()).trim() : `The server answered ${response.status}. Try again.`;
  throw response.status === 401 ? new SignedOut(message) : new Error(message);
}

// parse reads a page that the server has rendered. Nothing in these scripts builds markup from text.
export async function parse(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// download saves a file only once all of it has arrived.
export async function download(address) {
  const file = await (await request(address)).blob().catch(() => {
    throw new Error("The export was cut short, so nothing was saved. Try again.");
  });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = new URL(address).pathname.split("/").pop();
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
