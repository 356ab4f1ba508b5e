// Shows HTML that Python rendered, and reports what is clicked or typed. See view.py.

const ROWS_IN_VIEW = 8, SETTLE_MS = 120

// Change only what differs, so that scroll positions, focus and open details survive a rerun.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(fresh)
  if (old.nodeName === "DIV" && old.dataset.message !== fresh.dataset.message) return old.replaceWith(fresh)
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

// In a pane that is about to scroll, rows far from where it will stop are laid out after those in view are painted.
function putOff(pane) {
  const target = pane.querySelector("[data-reveal]"), rows = [...pane.children]
  const moves = target ? pane.revealed !== target.dataset.reveal : pane.topped !== pane.dataset.top
  const stop = target ? rows.findIndex(row => row.contains(target)) : 0
  return moves ? rows.filter((_, at) => Math.abs(at - stop) > ROWS_IN_VIEW) : []
}

function draw(root, html) {
  const fresh = document.createElement("template")
  fresh.innerHTML = html
  patchChildren(root, fresh.content)
  const later = [...root.querySelectorAll(".tk-scroll")].flatMap(putOff)
  later.forEach(row => row.classList.add("tk-later"))
  requestAnimationFrame(() => {
    reveal(root)
    setTimeout(() => later.forEach(row => row.classList.remove("tk-later")), 30)
  })
}

// A ruler is a chart of turns. A click on it reports how far along it was, from 0 to 1.
function along(ruler, { clientX }) {
  const { left, width } = ruler.getBoundingClientRect()
  return Math.min(Math.max((clientX - left) / width, 0), 0.999999)
}

function label(ruler, event) {
  const share = along(ruler, event), { turns, totals } = ruler.querySelector("svg").dataset
  const at = Math.floor(share * turns), tokens = totals && `: ${Number(totals.split(" ")[at]).toLocaleString("en")} tokens`
  const tip = ruler.querySelector("output")
  tip.textContent = `Turn ${(at + 1).toLocaleString("en")}${tokens}`
  tip.style.cssText = `left:${share * 100}%;translate:-${share * 100}%`
}

// The function that reports an action. `root.waiting` counts the actions that Python has not heard of.
function reporter(root, [address, acts], send) {
  const fetched = new Map(), shown = () => root.firstElementChild.dataset
  const preview = action => {
    const url = `${address}?${new URLSearchParams({ ...shown(), ...action })}`
    if (!fetched.has(url)) fetched.set(url, fetch(url).then(answer => answer.ok && answer.text(), () => false))
    return fetched.get(url)
  }
  const tell = action => {
    send("action", { ...(root.waiting && shown()), ...action })
    root.waiting = 0
  }
  const whenSettled = work => {
    clearTimeout(root.settling)
    root.settling = setTimeout(work, SETTLE_MS)
  }
  if (address && !root.waiting) whenSettled(() => root.querySelectorAll("[data-ahead]:enabled").forEach(each => preview(each.dataset)))

  return async (element, more) => {
    const action = { ...element.dataset, ...more }
    clearTimeout(root.settling)
    if (!acts.includes(action.act)) return tell(action)
    const mine = (root.waiting = (root.waiting ?? 0) + 1), html = await preview(action)
    if (mine !== root.waiting) return
    if (!html) return tell(action)
    draw(root, html)
    whenSettled(() => tell({ act: "previewed" }))
  }
}

export default function ({ data: [html, previews], parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".tk") ?? parentElement.appendChild(document.createElement("div"))
  root.className = "tk"
  if (!root.waiting) draw(root, html)

  const report = reporter(root, previews ?? ["", []], setTriggerValue)
  const closeMenus = keep => root.querySelectorAll(".tk-menu[open]").forEach(menu => (menu.open = menu === keep))
  root.onchange = ({ target }) => target.dataset.act && report(target, { value: target.value })
  root.onpointermove = event => event.target.closest(".tk-ruler") && label(event.target.closest(".tk-ruler"), event)
  root.onclick = event => {
    const used = event.target.closest("[data-act], summary")
    if (used?.matches(".tk-ruler")) report(used, { value: String(along(used, event)) })
    else if (used?.dataset.act && used.nodeName !== "INPUT" && (used.nodeName === "BUTTON" || getSelection().isCollapsed)) {
      closeMenus()
      report(used)
    }
  }

  root.listeners?.abort()
  const { signal } = (root.listeners = new AbortController())
  document.addEventListener("click", event => closeMenus(event.target.closest(".tk-menu")), { signal })
  // Python must hear of a previewed selection before anything that Streamlit's own widgets send.
  document.addEventListener("pointerdown", ({ target }) => {
    if (root.waiting && !root.contains(target)) report(root, { act: "previewed" })
  }, { signal, capture: true })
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
