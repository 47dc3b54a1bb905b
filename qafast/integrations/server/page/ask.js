const [passage, question, key, locked, result, marked] = [
  "passage", "question", "key", "locked", "result", "marked",
].map((id) => document.getElementById(id));
let pending = new AbortController();

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function show(context, { answer, start, end, score }) {
  const detail = `${answer ? "score" : "no-answer score"} ${score.toFixed(2)}`;
  result.replaceChildren(element("strong", answer || "No answer"), " ", element("small", detail));
  if (!answer) return;
  const characters = Array.from(context); // offsets count code points, and strings do not
  const mark = element("mark", answer);
  marked.replaceChildren(characters.slice(0, start).join(""), mark, characters.slice(end).join(""));
  mark.scrollIntoView({ block: "nearest" });
}

document.querySelector("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  pending.abort();
  pending = new AbortController();
  const { signal } = pending;
  const context = passage.value;
  result.textContent = "Reading…";
  marked.replaceChildren();
  try {
    const response = await fetch("./", {
      method: "POST",
      signal,
      headers: {
        "Content-Type": "application/json",
        ...(key.value && { Authorization: `Bearer ${key.value}` }),
      },
      body: JSON.stringify({
        inputs: { question: question.value, context },
        parameters: { handle_impossible_answer: true, max_answer_len: 30 },
      }),
    });
    const body = await response.json();
    if (response.status === 401) locked.hidden = false;
    if (!response.ok) throw new Error(body.error);
    show(context, body);
  } catch (error) {
    if (!signal.aborted) result.textContent = `Error: ${error.message}`;
  }
});
