/** A started service. */
export interface Service {
  close: () => Promise<void>;
}
