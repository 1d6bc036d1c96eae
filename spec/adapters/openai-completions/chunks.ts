export const delta = (fields) => ({ id: "c1", model: "m-1", choices: [{ index: 0, delta: fields }] });
export const finish = (reason = "stop") => ({ choices: [{ index: 0, delta: {}, finish_reason: reason }] });
export const fragment = ({ name, text, ...identity }) =>
  delta({ tool_calls: [{ ...identity, function: { name, arguments: text } }] });
export const usage = { choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } };
