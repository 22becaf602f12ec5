const models = JSON.parse(document.getElementById("charts").textContent);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const colours = (field, names) => ({ field, legend: null, scale: { domain: names, range: names.map(colour) } });
const COUNTS = ["inserted", "updated", "deleted"];
const MINUTE = 60 * 1000;
const DAY = 24 * 60 * MINUTE;
// A few loads would otherwise stretch into blocks as wide as the chart.
const LEAST_SLOTS = 12;

// Every mark of a load has that load's figures as its tooltip.
const tooltip = { field: "tooltip", type: "nominal" };
const symbol = (shape) => ({ type: "point", shape, size: 50, opacity: 1, color: colour("edge") });

// Loads stand side by side, whatever the time between them, and the axis gives their times.
function loadAxis(loads) {
  const slots = [...Array(Math.max(loads.length, LEAST_SLOTS)).keys()];
  const every = Math.ceil(slots.length / 6);
  const span = Date.parse(loads.at(-1).time) - Date.parse(loads[0].time);
  const format = span < 10 * MINUTE ? "%H:%M:%S" : span < DAY ? "%H:%M" : "%b %-d";
  return {
    field: "position",
    type: "ordinal",
    scale: { domain: slots, paddingInner: 0.12 },
    axis: {
      title: "Loads, by their time (UTC)",
      labelAngle: 0,
      labelOverlap: true,
      labelSeparation: 6,
      values: slots.filter((position) => position < loads.length && position % every === 0),
      labelExpr: `utcFormat(times[datum.value], '${format}')`,
    },
  };
}

// Vega warns of a layer of days that has no data, so such layers are left out.
function daysLayers({ days, late, loads }) {
  const [domainMin, domainMax] = days.map(Date.parse);
  const length = (domainMax - domainMin) / DAY;
  // The label stands beside its load, on the side that has more room.
  const isOnTheLeft = late?.position >= LEAST_SLOTS / 2;
  const side = isOnTheLeft ? { align: "right", dx: -4 } : { align: "left", dx: 4 };
  const axis = { title: "Day of the rows", format: length > 300 ? "%b %Y" : "%b %-d", tickCount: Math.min(6, length) };
  return [
    {
      transform: [
        { flatten: ["bands"] },
        { calculate: "toDate(datum.bands.from)", as: "from" },
        { calculate: "toDate(datum.bands.to)", as: "to" },
        { calculate: "datum.bands.kind", as: "kind" },
      ],
      mark: { type: "rect", minBandSize: 1 },
      encoding: {
        y: { field: "from", type: "temporal", scale: { type: "utc", domainMin, domainMax }, axis },
        y2: { field: "to" },
        color: colours("kind", ["read", "changed", "beyond", "reloaded"]),
      },
    },
    loads.some((load) => load.edge) && {
      transform: [{ filter: "datum.edge" }],
      mark: { type: "tick", color: colour("edge"), opacity: 1, thickness: 2, clip: true },
      encoding: { y: { field: "edge", type: "temporal" }, tooltip: null },
    },
    late && {
      name: "late",
      data: { values: [{ ...late, oldest: Math.max(Date.parse(late.day), domainMin) }] },
      mark: { type: "text", ...side, baseline: "bottom", fontSize: 11, fontWeight: 700, color: colour("note") },
      encoding: {
        x: { field: "position", type: "ordinal", bandPosition: isOnTheLeft ? 0 : 1 },
        y: { field: "oldest", type: "temporal" },
        text: { field: "text" },
        tooltip: null,
      },
    },
    {
      name: "cut_off",
      transform: [{ filter: "datum.isCutOff" }],
      mark: { ...symbol("triangle-down"), filled: true },
      encoding: { y: { value: "height" } },
    },
  ].filter(Boolean);
}

// The scale fits the ordinary loads, so a build may run off the top.
function rowsLayers({ mostRows }) {
  const top = Math.max(mostRows, 1);
  const labelExpr = "format(datum.value, '~s')";
  const axis = { title: "Rows", labelExpr, tickCount: Math.min(4, top), tickMinStep: 1 };
  const total = COUNTS.map((count) => `datum.${count}`).join(" + ");
  const isCutOff = [{ filter: `${total} > ${top}` }];
  return [
    {
      transform: [{ fold: COUNTS }, { calculate: `indexof(${JSON.stringify(COUNTS)}, datum.key)`, as: "order" }],
      mark: { type: "bar", clip: true },
      encoding: {
        y: { field: "value", type: "quantitative", scale: { domain: [0, top], nice: false }, axis },
        color: colours("key", COUNTS),
        opacity: { condition: { test: "datum.action === 'load'", value: 1 }, value: 0.45 },
        order: { field: "order" },
      },
    },
    {
      name: "cut_off",
      transform: isCutOff,
      mark: { ...symbol("triangle-up"), filled: true },
      encoding: { y: { value: -5 } },
    },
    {
      name: "cut_off_count",
      transform: isCutOff,
      mark: { type: "text", fontSize: 11, color: colour("edge") },
      encoding: { y: { value: -16 }, text: { value: { expr: `format(${total}, '.3~s')` } } },
    },
    {
      name: "no_rows",
      transform: [{ filter: `${total} === 0` }],
      mark: { ...symbol("circle"), fill: "white", strokeWidth: 1.5 },
      encoding: { y: { value: "height" } },
    },
  ];
}

function specification(kind, model, width) {
  const [muted, line] = [colour("muted"), colour("line")];
  const text = { labelColor: muted, labelFontSize: 11, titleColor: muted, titleFontSize: 11, titleFontWeight: 400 };
  const values = model.loads.map(({ figures, ...load }, position) => ({
    ...load,
    position,
    tooltip: Object.fromEntries(figures.filter(([, value]) => value)),
  }));
  return {
    width,
    height: 190,
    autosize: { type: "fit", contains: "padding" },
    data: { values },
    params: [{ name: "times", value: model.loads.map((load) => Date.parse(load.time)) }],
    encoding: { x: loadAxis(model.loads), tooltip },
    layer: { days: daysLayers, rows: rowsLayers }[kind](model),
    config: {
      aria: false,
      view: { stroke: null },
      axis: { ...text, domainColor: line, tickColor: line, gridColor: "#f0f2f5" },
    },
  };
}

const drawn = new Map();
function draw(element, width) {
  const before = drawn.get(element);
  if (!width || width === before?.width) return;
  const chart = specification(element.dataset.chart, models[element.dataset.model], width);
  const embed = () => vegaEmbed(element, chart, { mode: "vega-lite", renderer: "svg", actions: false });
  drawn.set(element, { width, view: before ? before.view.then((old) => old.finalize()).then(embed) : embed() });
}

// A chart is drawn when it is near the screen and its width is new, so that a page of hundreds opens at once.
const nearScreen = new IntersectionObserver(
  (sightings) => sightings.forEach(({ target, isIntersecting }) => isIntersecting && draw(target, target.clientWidth)),
  { rootMargin: "600px" },
);
const resized = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    nearScreen.unobserve(target);
    nearScreen.observe(target);
  }
});
const charts = document.querySelectorAll(".chart");
charts.forEach((element) => resized.observe(element));
addEventListener("beforeprint", () => charts.forEach((element) => draw(element, element.clientWidth)));
