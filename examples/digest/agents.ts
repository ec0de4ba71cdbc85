import archivist from './archivist.js';
import checker from './checker.js';
import collector from './collector.js';
import editor from './editor.js';
import summarizers from './summarizers.js';

// The whole team on one worker. Each file can also be served by a worker of its own.
export default [editor, collector, ...summarizers, checker, archivist];
