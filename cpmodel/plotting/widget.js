// Shows what widget.py sends, and sends back each click. The picture is an SVG, and the squares
// are transparent buttons on top of it.

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const KIND_OF_KEY = { u: "usable", h: "hole", w: "wall", f: "fixed bishop" };

function render({ model, el }) {
  // Whatever changes in size comes after the board, so that the board never moves under the mouse.
  el.innerHTML = `
    <div class="cpmodel" data-lm-suppress-shortcuts="true">
      <div class="controls">
        <label>A click makes a square <select class="kind"></select></label>
        <label>Overlay <select class="overlay"></select></label>
        <p class="help">A second click undoes the first. With the keyboard, move by the arrows,
          and press Enter, or U, H, W or F.</p>
      </div>
      <div class="board"><div class="picture"></div><div class="squares"></div></div>
      <div class="panel">
        <table aria-live="polite"></table>
        <p class="message" role="alert"></p>
      </div>
    </div>`;
  const part = (selector) => el.querySelector(selector);
  const { kinds, overlays } = model.get("choices");
  part(".kind").append(...kinds.map((kind) => new Option(kind)));
  part(".kind").value = "hole";
  part(".overlay").append(...overlays.map((overlay) => new Option(overlay)));
  part(".overlay").onchange = (event) => {
    model.set("overlay", event.target.value);
    model.save_changes();
  };

  let buttons = [];

  function makeButton(row, column) {
    const button = document.createElement("button");
    button.tabIndex = row === 0 && column === 0 ? 0 : -1; // Tab stops only once on the board.
    button.onfocus = () => {
      for (const each of buttons.flat()) each.tabIndex = each === button ? 0 : -1;
    };
    button.onclick = () => model.send({ row, column, kind: part(".kind").value });
    button.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const step = STEPS[event.key];
      const kind = KIND_OF_KEY[event.key.toLowerCase()];
      if (step) buttons[row + step[0]]?.[column + step[1]]?.focus();
      if (kind) model.send({ row, column, kind });
      if (step || kind) event.preventDefault();
    };
    return button;
  }

  function drawSquares() {
    const { labels, margin, size } = model.get("grid");
    const columns = labels[0]?.length;
    part(".controls").style.display = labels.length ? "" : "none";
    // The buttons are kept while the shape is, so that the keyboard stays on its square.
    if (labels.length !== buttons.length || columns !== buttons[0]?.length) {
      buttons = labels.map((names, row) => names.map((_, column) => makeButton(row, column)));
      part(".squares").replaceChildren(...buttons.flat());
      part(".squares").style = `top: ${margin}px; left: ${margin}px;
        grid: auto-flow ${size}px / repeat(${columns}, ${size}px)`;
    }
    labels.forEach((names, row) =>
      names.forEach((name, column) => {
        buttons[row][column].ariaLabel = `row ${row}, column ${column}: ${name}`;
      }),
    );
  }

  function draw() {
    part(".picture").innerHTML = model.get("picture");
    part(".overlay").value = model.get("overlay");
    part(".message").textContent = model.get("message");
    part("table").replaceChildren();
    for (const cells of model.get("timings")) {
      const row = part("table").insertRow();
      cells.forEach((cell) => (row.insertCell().textContent = cell));
    }
    drawSquares();
  }

  model.on("change", draw);
  draw();
}

export default { render };
