import { z } from "zod";

export const SessionId = z.string().brand("SessionId");
export type SessionId = z.infer<typeof SessionId>;

export const EntryId = z.string().brand("EntryId");
export type EntryId = z.infer<typeof EntryId>;

export const TurnId = z.string().brand("TurnId");
export type TurnId = z.infer<typeof TurnId>;

export const ApprovalId = z.string().brand("ApprovalId");
export type ApprovalId = z.infer<typeof ApprovalId>;

export const WorktreeId = z.string().brand("WorktreeId");
export type WorktreeId = z.infer<typeof WorktreeId>;

export const RepositoryId = z.string().brand("RepositoryId");
export type RepositoryId = z.infer<typeof RepositoryId>;

/** What a user types for an id: the id, a unique prefix of it, or for a session its slug or `last`. */
export const Reference = z.string().min(1).max(200);
