// Turns the text of a Mermaid diagram into SVG, away from the page.
onmessage = async ({ data: { script, text, theme } }) => {
  try {
    if (!self.mermaid) importScripts(script);
    mermaid.initialize({ theme, securityLevel: "strict" });
    const { svg, width } = await mermaid.render("diagram", text);
    postMessage({ svg, width });
  } catch (error) {
    postMessage({ error: error.message.split("\n")[0] });
  }
};
