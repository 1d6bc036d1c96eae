import { fileURLToPath } from "node:url";
import { Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import type { NestExpressApplication } from "@nestjs/platform-express";
import cookieParser from "cookie-parser";
import type { RequestHandler } from "express";
import type { Model } from "rx-assistant";
import { ChatController } from "./ChatController.js";
import { Conversations } from "./Conversations.js";

@Module({ controllers: [ChatController] })
class ChatModule {}

const protect: RequestHandler = (request, response, next) => {
  // Another site could point its own name at 127.0.0.1 and spend your key.
  if (!["127.0.0.1", "localhost"].includes(request.hostname)) return response.sendStatus(403);
  response.set("content-security-policy", "default-src 'self'; img-src data:; frame-ancestors 'none'");
  next();
};

/** Serves the page and its API on this machine only. */
export async function startApp(model: Model, port: number): Promise<NestExpressApplication> {
  const app = await NestFactory.create<NestExpressApplication>(
    { module: ChatModule, providers: [{ provide: Conversations, useValue: new Conversations(model) }] },
    { logger: ["error", "warn"], bodyParser: false, forceCloseConnections: true },
  );
  app.use(protect, cookieParser());
  // JSON only, which a form on another site cannot send.
  app.useBodyParser("json", { limit: "1mb" });
  app.useStaticAssets(fileURLToPath(new URL("../client/browser", import.meta.url)));
  await app.listen(port, "127.0.0.1");
  return app;
}
