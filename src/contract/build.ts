declare const BRIDGE_VERSION: string | undefined;
declare const BRIDGE_BUILT_AT: number | undefined;

// The bundler fills these in; code run straight from source has neither.
export const version = typeof BRIDGE_VERSION === "string" ? BRIDGE_VERSION : "0.0.0";
export const builtAt = typeof BRIDGE_BUILT_AT === "number" ? BRIDGE_BUILT_AT : 0;
