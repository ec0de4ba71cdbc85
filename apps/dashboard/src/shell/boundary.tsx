import { Component, type ReactNode } from 'react';
import { Empty, Page } from '../kit/index.js';

/** Keeps a fault in one page from taking the navigation with it. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="Something went wrong">
        <Empty icon="alert" title="This page could not be drawn. Reload it to try again.">
          {this.state.error.message}
        </Empty>
      </Page>
    );
  }
}
