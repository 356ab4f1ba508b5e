// Shows HTML that Python rendered, and reports what is clicked or typed. See view.py.

// Change only what differs, so that scroll positions, focus and open details survive a rerun.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(fresh)
  for (const { name } of [...old.attributes]) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name)
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value)
  if (old.nodeName === "INPUT" && old !== document.activeElement) old.value = fresh.value
  patchChildren(old, fresh)
}

function patchChildren(old, fresh) {
  const olds = [...old.childNodes], news = [...fresh.childNodes]
  news.forEach((node, index) => (olds[index] ? patch(olds[index], node) : old.append(node)))
  olds.slice(news.length).forEach(node => node.remove())
}

function reveal(root) {
  for (const pane of root.querySelectorAll("[data-top]")) {
    if (pane.topped !== pane.dataset.top) pane.scrollTop = 0
    pane.topped = pane.dataset.top
  }
  for (const target of root.querySelectorAll("[data-reveal]")) {
    const pane = target.closest(".tk-scroll")
    if (!pane || pane.revealed === target.dataset.reveal) continue
    pane.revealed = target.dataset.reveal
    const box = target.getBoundingClientRect(), frame = pane.getBoundingClientRect()
    if (box.top < frame.top || box.bottom > frame.bottom) {
      pane.scrollTop += box.top - frame.top - Math.max(0, (frame.height - box.height) / 2)
    }
  }
}

function draw(root, html) {
  const fresh = document.createElement("template")
  fresh.innerHTML = html
  patchChildren(root, fresh.content)
  requestAnimationFrame(() => reveal(root))
}

export default function ({ data: [html, prepared], parentElement, setTriggerValue }) {
  if (prepared) {
    clearTimeout(window.turnkeepPainting)
    if (typeof prepared !== "string") return void (window.turnkeepPrepared = prepared)
    window.turnkeepPainting = setTimeout(() => setTriggerValue("action", prepared), 150)
    return () => clearTimeout(window.turnkeepPainting)
  }
  const root = parentElement.querySelector(".tk") ?? parentElement.appendChild(document.createElement("div"))
  root.className = "tk"
  draw(root, html)

  const report = (element, more) => {
    const action = { ...element.dataset, ...more }, ready = window.turnkeepPrepared?.[action.prepared]
    if (!ready) return setTriggerValue("action", action)
    draw(root, ready)
    requestAnimationFrame(() => setTimeout(() => setTriggerValue("action", { ...action, painted: "" }), 10))  // After the paint.
  }
  const closeMenus = keep => root.querySelectorAll(".tk-menu[open]").forEach(menu => (menu.open = menu === keep))
  root.onchange = ({ target }) => target.dataset.act && report(target, { value: target.value })
  root.onclick = ({ target }) => {
    const used = target.closest("[data-act], summary")
    if (used?.dataset.act && used.nodeName !== "INPUT" && (used.nodeName === "BUTTON" || getSelection().isCollapsed)) {
      closeMenus()
      report(used)
    }
  }

  root.listeners?.abort()
  const { signal } = (root.listeners = new AbortController())
  document.addEventListener("click", event => {
    closeMenus(event.target.closest(".tk-menu"))
    // A ruler lies over a chart, and reports how far along it the chart was clicked.
    const ruler = event.target.closest(".js-plotly-plot, .dragcover") && root.querySelector("[data-ruler]")
    const box = ruler?.getBoundingClientRect()
    if (box && event.clientY >= box.top && event.clientY <= box.bottom) {
      report(ruler, { act: ruler.dataset.ruler, value: String((event.clientX - box.left) / box.width) })
    }
  }, { signal })
  document.addEventListener("keydown", event => {
    if (event.key === "Escape") closeMenus()
    const taken = "input, textarea, select, [role=slider], [role=dialog], [role=radiogroup], [role=tablist]"
    if (event.altKey || event.ctrlKey || event.metaKey || event.target.closest(taken)) return
    const button = root.querySelector(`[data-key="${CSS.escape(event.key)}"]:enabled`)
    if (button) {
      event.preventDefault()
      report(button)
    }
  }, { signal })
  return () => root.listeners.abort()
}
