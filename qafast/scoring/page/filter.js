const PAGE = 50;
const [filters, count, more] = ["filters", "count", "more"].map((id) => document.getElementById(id));
const errors = [...document.querySelectorAll("article")].map((node) => ({
  node,
  text: [...node.querySelectorAll(".text")].map((part) => part.textContent).join("\n").toLowerCase(),
}));
let limit = PAGE;

function show() {
  const chosen = [...filters.querySelectorAll("select")].filter((menu) => menu.value);
  const search = filters.querySelector("input").value.trim().toLowerCase();
  let found = 0;
  for (const { node, text } of errors) {
    const fits = text.includes(search) && chosen.every((menu) => node.dataset[menu.name] === menu.value);
    node.hidden = !fits || ++found > limit;
  }
  count.textContent = `${found.toLocaleString("en")} of ${errors.length.toLocaleString("en")}`;
  more.hidden = found <= limit;
}

filters.addEventListener("input", () => {
  limit = PAGE;
  show();
});
more.addEventListener("click", () => {
  limit += 4 * PAGE;
  show();
});
filters.hidden = false;
show();
