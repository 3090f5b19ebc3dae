
/** Asks the server what has changed. New tables load the page again, and what was chosen on it is kept. */
async function follow() {
  const banner = document.getElementById("state");
  try {
    const { stamp, state } = await (await fetch(LIVE.news)).json();
    Object.assign(banner, { textContent: state, hidden: !state });
    if (stamp !== LIVE.stamp && !document.querySelector("dialog[open]")) return location.reload();
  } catch {
    return Object.assign(banner, { textContent: "The dashboard has stopped. This page no longer updates.", hidden: false });
  }
  setTimeout(follow, 2000);
}
setTimeout(follow, 2000);
