import { defineTool } from "rx-assistant";
import { z } from "zod";

export const sendEmail = defineTool({
  name: "send_email",
  description: "Sends an email for the user.",
  parameters: z.object({ to: z.email(), subject: z.string(), body: z.string() }),
  needsApproval: true,
  execute: (_id, { to }) => `This example has no mail server, so nothing was really sent to ${to}.`,
});
