// Runs one agent to its end, and prints the calls that ran and its last words. Only the environment names Gavel.
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const [api, mode] = process.argv.slice(3);
const logged = (name, shape) =>
  tool({
    inputSchema: z.object(shape),
    execute: (input) => {
      console.log([name, ...Object.keys(shape).map((key) => input[key])].join(" "));
      return "Fine.";
    },
  });
const options = {
  model: { chat: openai.chat, responses: openai.responses, messages: anthropic }[api]("m"),
  system: "Be brief.",
  prompt: "Look after my shop.",
  maxOutputTokens: 100,
  stopWhen: stepCountIs(10),
  tools: {
    read_mail: logged("read_mail", { n: z.number() }),
    refund: logged("refund", { order: z.number(), amount: z.number() }),
    pay: logged("pay", { amount: z.number() }),
    wipe: logged("wipe", {}),
  },
};
console.log(await (mode === "streamed" ? streamText(options) : await generateText(options)).text);
