import { getModel } from "rx-assistant/models";
import { startApp } from "./app.js";
import { startDemoModel } from "./demoModel.js";

const { MODEL, BASE_URL, PORT = "3000" } = process.env;

function realModel(name: string) {
  const [provider = "", ...id] = name.split("/");
  return getModel(provider, id.join("/"), { baseUrl: BASE_URL });
}

const model = MODEL ? realModel(MODEL) : (await startDemoModel()).model();
const app = await startApp(model, Number(PORT));
app.enableShutdownHooks();

if (!MODEL) console.log("The answers are scripted. For a real model, set MODEL=provider/id and the provider's key.");
console.log(`Chat is at ${await app.getUrl()}`);
