import { counter, gauge } from './registry.js';

// Whoever does a thing counts it, and a partition's gauges come from its owner. So sums over processes are right.

const labels: ('tenant' | 'class' | 'partition')[] = ['tenant', 'class', 'partition'];

export const channelMetrics = {
  sent: counter('handbrain_channel_sent_total', 'Messages that entered a channel.', labels),
  consumed: counter('handbrain_channel_consumed_total', 'Messages that a consumer took.', labels),
  redelivered: counter('handbrain_channel_redelivered_total', 'Messages that were given out again.', labels),
  dead: counter('handbrain_channel_dead_letters_total', 'Messages that were given up.', labels),
  backlog: gauge('handbrain_channel_backlog', 'Messages that wait.', labels),
  oldest: gauge('handbrain_channel_oldest_age_seconds', 'How long the oldest message has waited.', labels),
  window: gauge('handbrain_channel_ack_window_in_use', 'Messages that are given out and not yet done.', labels),
  channels: gauge('handbrain_channels', 'Channels that are live, parked or suspended.', [...labels, 'state']),
};
