// Shows what widget.py sends, and sends back each click. The picture is an SVG, and the squares
// are transparent buttons on top of it.

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const KIND_OF_KEY = { u: "usable", h: "hole", w: "wall", f: "fixed bishop" };
const PATIENCE_MS = 3000;
// Outside JupyterLab, we may not be able to tell a busy kernel from one that was restarted.
const NO_ANSWER =
  "The kernel is busy, and will take your edits when it is free. " +
  "If you restarted it, run all the cells down to this one.";
const NO_KERNEL =
  "The kernel was restarted, so this board takes no clicks. Run all the cells down to this one.";
const KERNEL_CHECK_MS = 500;
const LAYOUT_MS = 200; // By then, JupyterLab has made room for a new output.

// Plain keys belong to the widget. Shift+Enter, Escape and keys such as Ctrl+S are the notebook's.
function isOurs(event) {
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  return !isModified && event.key !== "Escape" && !(event.shiftKey && event.key === "Enter");
}

function render({ model, el }, unanswered) {
  // JupyterLab leaves a key alone only if the focused element has this attribute. So it is set for
  // each key, before JupyterLab can look.
  function claimKey(event) {
    if (!el.contains(event.target)) return;
    event.target.toggleAttribute("data-lm-suppress-shortcuts", isOurs(event));
  }
  window.addEventListener("keydown", claimKey, true);

  // Running the cell scrolls to the next one, so the menus and messages stand by the board's foot.
  el.innerHTML = `
    <div class="cpmodel">
      <div class="board"><div class="picture"></div><div class="squares"></div></div>
      <div class="panel">
        <table></table>
        <div class="controls">
          <label>A click makes a square <select class="kind"></select></label>
          <label>Overlay <select class="overlay"></select></label>
        </div>
        <div class="status">
          <p><b class="caption" aria-live="polite"></b> <span class="busy">solving…</span></p>
          <p class="message" role="alert"></p>
        </div>
        <p class="help">A second click undoes the first. With the keyboard, move by the arrows,
          and press Enter, or U, H, W or F. Escape leaves the board.</p>
      </div>
    </div>`;
  const part = (selector) => el.querySelector(selector);
  const { kinds, overlays } = model.get("choices");
  part(".kind").append(...kinds.map((kind) => new Option(kind)));
  // The page keeps the choice, since running the cell makes a new view, or even a new widget.
  part(".kind").value = window.cpmodelKind ?? "hole";
  part(".kind").onchange = (event) => (window.cpmodelKind = event.target.value);
  part(".overlay").append(...overlays.map((overlay) => new Option(overlay)));
  part(".overlay").onchange = (event) => {
    model.set("overlay", event.target.value);
    model.save_changes();
  };

  let buttons = [];
  let timer;

  function edit(row, column, kind) {
    try {
      model.send([row, column, kind]);
    } catch {
      return showAsDead();
    }
    unanswered.push([row, column, kind]);
    drawUnsolvedEdits();
  }

  function showAsDead() {
    clearInterval(kernelCheck);
    clearTimeout(timer);
    part(".cpmodel").classList.add("dead");
    part(".board").inert = part(".controls").inert = part(".busy").hidden = true;
    part(".message").textContent = NO_KERNEL;
  }

  // A restart sends the widget no event, but JupyterLab's kernel then forgets the widget's channel.
  const kernelCheck = setInterval(() => {
    if (model.widget_manager?.kernel?.hasComm?.(model.get("channel")) === false) showAsDead();
  }, KERNEL_CHECK_MS);

  function drawUnsolvedEdits() {
    for (const button of part(".squares").querySelectorAll("[data-edit]")) {
      delete button.dataset.edit;
    }
    for (const [row, column, kind] of unanswered) {
      const button = buttons[row]?.[column];
      if (button) button.dataset.edit = kind;
    }
    part(".busy").hidden = !unanswered.length;
    if (unanswered.length) {
      timer ??= setTimeout(() => (part(".message").textContent = NO_ANSWER), PATIENCE_MS);
    }
  }

  function makeButton(row, column) {
    const button = document.createElement("button");
    if (column === 0) button.dataset.row = row; // The style sheet shows these two numbers.
    if (row === 0) button.dataset.column = column;
    button.tabIndex = row === 0 && column === 0 ? 0 : -1; // Tab stops only once on the board.
    button.onfocus = () => {
      for (const each of buttons.flat()) each.tabIndex = each === button ? 0 : -1;
    };
    button.onclick = (event) => {
      const isFromAKey = event.detail === 0;
      if (isFromAKey && (event.shiftKey || event.ctrlKey || event.metaKey)) return;
      edit(row, column, part(".kind").value);
    };
    button.onkeydown = (event) => {
      if (event.key === "Escape") {
        button.blur();
        el.closest(".jp-Cell")?.focus({ preventScroll: true });
      }
      if (!isOurs(event)) return;
      const step = STEPS[event.key];
      const kind = KIND_OF_KEY[event.key.toLowerCase()];
      if (step) buttons[row + step[0]]?.[column + step[1]]?.focus();
      if (kind && !event.repeat) edit(row, column, kind);
      if (step || kind || (event.repeat && event.key === "Enter")) event.preventDefault();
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
    }
    // The picture shrinks to fit the window, so the squares are placed in shares of its width.
    const width = part(".picture svg").viewBox.baseVal.width;
    part(".board").style = `--width: ${width}; --margin: ${margin}; --size: ${size};
      --columns: ${columns ?? 1}; --rows: ${labels.length || 1}`;
    labels.forEach((names, row) =>
      names.forEach((name, column) => {
        buttons[row][column].ariaLabel = `row ${row}, column ${column}: ${name}`;
        buttons[row][column].className = "";
      }),
    );
    for (const [row, column] of model.get("in_the_way")) {
      buttons[row][column].className = "in-the-way";
    }
    drawUnsolvedEdits();
  }

  function draw() {
    part(".picture").innerHTML = model.get("picture");
    part(".message").textContent = model.get("message");
    part(".overlay").value = model.get("overlay");
    part(".caption").textContent = model.get("caption");
    part("table").replaceChildren();
    for (const cells of model.get("timings")) {
      const row = part("table").insertRow();
      cells.forEach((cell) => (row.insertCell().textContent = cell));
    }
    drawSquares();
  }

  model.on("change", draw);
  model.on("msg:custom", () => {
    timer = clearTimeout(timer);
    draw();
  });
  draw();

  // JupyterLab holds the next cell still, so a cell that is run again grows out of the window's top.
  const watcher = new IntersectionObserver(([seen]) => {
    watcher.disconnect();
    const isCutOff = seen.isIntersecting && seen.boundingClientRect.top < seen.intersectionRect.top;
    if (isCutOff) el.scrollIntoView({ block: "nearest" });
  });
  setTimeout(() => watcher.observe(el), LAYOUT_MS);
  return () => {
    clearInterval(kernelCheck);
    window.removeEventListener("keydown", claimKey, true);
  };
}

// The edits that the kernel has yet to answer belong to the widget, which outlives its views.
export default () => {
  const unanswered = [];
  return {
    initialize({ model }) {
      model.on("msg:custom", () => {
        if (unanswered.shift() && !unanswered.length) model.send("pause");
      });
    },
    render: (view) => render(view, unanswered),
  };
};
