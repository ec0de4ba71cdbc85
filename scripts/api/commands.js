import { buildProgram } from '../../dist/apps/cli/src/program.js';

/** What a script can rely on. The wording of the help is free to change. */
function termsOf({ mandatory, argChoices, defaultValue, envVar, hidden }) {
  const terms = [
    mandatory && 'required',
    argChoices && `one of ${argChoices.join('|')}`,
    defaultValue !== undefined && `default ${JSON.stringify(defaultValue)}`,
    envVar && `or ${envVar}`,
    hidden && 'hidden',
  ].filter(Boolean);
  return terms.length > 0 ? ` (${terms.join(', ')})` : '';
}

function usageOf(argument) {
  const name = argument.name() + (argument.variadic ? '...' : '');
  return argument.required ? `<${name}>` : `[${name}]`;
}

function blocksOf(command, above = []) {
  const path = [...above, [command.name(), ...command.aliases()].join('|')];
  const lines = [
    path.join(' '),
    ...command.registeredArguments.map((argument) => usageOf(argument) + termsOf(argument)),
    ...command.options.map((option) => option.flags + termsOf(option)).sort(),
  ];
  return [lines.join('\n  '), ...command.commands.flatMap((below) => blocksOf(below, path))];
}

/** Every command with its arguments and flags. */
export async function describeCommands() {
  return `${blocksOf(await buildProgram())
    .sort()
    .join('\n\n')}\n`;
}
