export { channelMetrics } from './channels.js';
export { openMetricsPort, type Phase } from './port.js';
export { addSource, counter, gather, gauge, histogram, METRICS_TYPE, onScrape, promptly, scrape } from './registry.js';
export { POOL, type Family, type Pool } from './registry.js';
export { dependsOn } from './vitals.js';
