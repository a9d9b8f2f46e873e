// Defaults that an estimator or a mapping shares with the method descriptors, which cannot load the addon.

export const defaultSliceCount = 10;
export const defaultForestTreeCount = 100;
