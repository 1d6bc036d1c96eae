export const event = (type, fields) => ({ type: `response.${type}`, ...fields });
export const added = (output_index, item) => event("output_item.added", { output_index, item });
export const done = (output_index, item) => event("output_item.done", { output_index, item });
export const completed = (response = {}) => event("completed", { response });

export const message = (...texts) => ({
  type: "message",
  id: "msg_1",
  role: "assistant",
  content: texts.map((text) => ({ type: "output_text", text, annotations: [] })),
});
export const reasoning = (...texts) => ({
  type: "reasoning",
  id: "rs_1",
  summary: texts.map((text) => ({ type: "summary_text", text })),
  encrypted_content: "secret",
});
export const call = (n, text = "") => ({
  type: "function_call",
  id: `fc_${n}`,
  call_id: `call_${n}`,
  name: `f${n}`,
  arguments: text,
});
export const search = { type: "web_search_call", id: "ws_1", status: "completed" };
