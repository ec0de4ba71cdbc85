// An agent declares what it can do. Change this file, and start `handbrain up` again.

const writer = {
  agent_id: 'writer',
  capabilities: [
    {
      name: 'headline',
      description: 'Writes the headline of a story',
      input_schema: { type: 'string' },
      async run(story, ctx) {
        // A step is stored, and not run again after a crash. Call your model or API in one.
        const sentence = await ctx.step('draft', () => story.split(/[.!?]/)[0].trim());
        // If the result was sent back, `feedback` says why.
        return { result: ctx.feedback ? sentence.slice(0, 40).replace(/\s+\S*$/, '') : sentence };
      },
    },
  ],
};

const editor = {
  agent_id: 'editor',
  capabilities: [
    {
      name: 'front-page',
      description: 'Has each story given a headline, and checks it',
      input_schema: { type: 'array', items: { type: 'string' } },
      async run(stories, ctx) {
        const headlines = stories.map(async (story, i) => {
          // Each is a task of its own. While the editor waits, it holds no worker.
          let draft = await ctx.delegate(`story-${i + 1}`, { capability: 'headline', input: story });
          if (draft.output?.result.length > 40) draft = await draft.rework('Keep it to 40 characters');
          if (draft.state !== 'submitted') throw new Error(draft.reason.message);
          await draft.accept();
          return draft.output.result;
        });
        return { result: await Promise.all(headlines) };
      },
    },
  ],
};

export default [writer, editor];
