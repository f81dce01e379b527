export const workspaceTables = ``;
