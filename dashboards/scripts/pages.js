
/** Shows the page that the address names. Each is laid out and drawn when it is first shown. */
function showPage() {
  const sections = [...document.querySelectorAll("main > section")];
  const shown = document.getElementById(`page-${location.hash.slice(1)}`) ?? sections[0];
  for (const section of sections) section.hidden = section !== shown;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = `page-${link.hash.slice(1)}` === shown.id ? "page" : null;
  const template = shown.querySelector("template");
  template?.replaceWith(template.content);
  drawFigures(shown);
  if (shown.querySelector("#explore")) showExplorer(shown);
  if (shown.querySelector("#trials")) showTrials(shown);
}

addEventListener("hashchange", () => {
  showPage();
  scrollTo(0, 0);
});
addEventListener("click", ({ target }) => target.dataset?.arm && showArm(target.dataset.arm));
showPage();
