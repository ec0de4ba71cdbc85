import { defineAgent, type Context } from 'handbrain';
import { z } from 'zod';

/** Plain text, or `{ text }`. */
const message = z.union([z.string(), z.object({ text: z.string() }).transform(({ text }) => text)]);

// The agent keeps nothing itself. Its memory is the session, so any worker can take the next message.
export default defineAgent({
  agent_id: 'chat',
  capabilities: [
    {
      name: 'chat',
      description: 'Remembers what you tell it, for as long as the session lasts',
      input_schema: message,
      output_schema: z.string(),
      async run(text, ctx) {
        const sentences = await reply(text.trim(), ctx);
        for (const sentence of sentences) await ctx.emit(sentence);
        return { result: sentences.join(' ') };
      },
    },
  ],
});

async function reply(text: string, { session }: Context): Promise<string[]> {
  const [, asked] = /\bwhat(?: is|['’]s) my ([^?.!]{1,60})/i.exec(text) ?? [];
  if (asked) {
    const topic = asked.trim().toLowerCase();
    const value = await session.get(topic);
    return [typeof value === 'string' ? `Your ${topic} is ${value}.` : `You have not told me your ${topic}.`];
  }

  const [, told, value] = /\bmy ([^?.!]{1,60}?) is (.{1,200}?)[.!]?$/i.exec(text) ?? [];
  if (told && value) {
    const topic = told.trim().toLowerCase();
    await session.set(topic, value);
    return ['Noted.', `Your ${topic} is ${value}.`];
  }

  // A session may hold tasks of other agents, whose input is not a message.
  const history = await session.history({ limit: 3 });
  const earlier = history.flatMap(({ input }) => message.safeParse(input).data ?? []);
  if (earlier.length === 0) return ['Hello.', 'Tell me something, such as "My editor is Vim".'];
  return ['Here is what you said last.', ...earlier.map((said) => `"${said}"`)];
}
