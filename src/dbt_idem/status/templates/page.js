const models = JSON.parse(document.getElementById("charts").textContent);
const all = (selector) => [...document.querySelectorAll(selector)];

// A page that is served without HTTPS has no clipboard, so there the command is selected instead.
for (const button of all(".command button")) {
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(command);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

// A table is made when it is first opened, since hundreds of them would slow the page.
function tableOf(loads) {
  const columns = [...loads[0].figures.keys()].filter((column) => loads.some((load) => load.figures[column][1]));
  const table = document.createElement("table");
  const [head, body] = [table.createTHead().insertRow(), table.createTBody()];
  for (const column of columns) {
    head.appendChild(document.createElement("th")).textContent = loads[0].figures[column][0];
  }
  for (const { figures } of loads) {
    const row = body.insertRow(0);
    for (const [name, value] of columns.map((column) => figures[column])) {
      Object.assign(row.insertCell(), { textContent: value }).dataset.name = name;
    }
  }
  return table;
}
for (const details of all(".loads")) {
  const fill = () => details.append(tableOf(models[details.dataset.model].loads));
  details.addEventListener("toggle", fill, { once: true });
}

// Links pass behind other models, so those of the model that is pointed at stand out.
for (const box of all("#graph .box")) {
  const trace = ({ type }) => {
    for (const link of all("#graph .link")) {
      const isOwn = [link.dataset.from, link.dataset.to].includes(box.dataset.name);
      link.classList.toggle("traced", isOwn && ["pointerenter", "focus"].includes(type));
    }
  };
  ["pointerenter", "pointerleave", "focus", "blur"].forEach((type) => box.addEventListener(type, trace));
}

const filter = document.getElementById("filter");
function applyFilter() {
  const typed = filter.value.trim();
  const cards = all("article");
  for (const card of cards) {
    card.hidden = !typed.toLowerCase().split(/\s+/).every((word) => card.dataset.words.includes(word));
  }
  for (const layer of all(".layer")) {
    layer.hidden = !layer.querySelector("article:not([hidden])");
  }
  const shown = cards.filter((card) => !card.hidden).length;
  const count = shown ? `${shown} of ${cards.length} shown.` : `No model matches “${typed}”.`;
  document.getElementById("matches").textContent = typed && count;
}
filter.addEventListener("input", applyFilter);
for (const link of all(".findings a, #graph a")) {
  link.addEventListener("click", () => {
    filter.value = "";
    applyFilter();
  });
}
