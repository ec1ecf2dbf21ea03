export * from './addon.js';
export * from './backend.js';
