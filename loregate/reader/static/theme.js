// Not a module: it must run before the first paint, or the wrong colours would flash.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
