export default {
  agent_id: 'echo',
  version: '1',
  capabilities: [{ name: 'echo', description: 'Returns its input', run: (input) => ({ result: input }) }],
};
