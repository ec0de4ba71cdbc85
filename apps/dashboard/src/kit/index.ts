import './controls.css';
import './data.css';
import './layout.css';

export * from './badge.js';
export * from './button.js';
export * from './dialog.js';
export * from './fields.js';
export * from './form.js';
export * from './icon.js';
export * from './layout.js';
export * from './name.js';
export * from './states.js';
export * from './switch.js';
export * from './table.js';
export * from './tabs.js';
export * from './time.js';
export * from './value.js';
