import { saved } from "./store.ts";

export const theme = saved<"system" | "light" | "dark">("theme", "system");
export const lastRepository = saved("repository", "");
export const wantsNotifications = saved("notifications", false);
export const diffLayout = saved<"unified" | "split">("diff-layout", "unified");

const applyTheme = () => document.documentElement.setAttribute("data-theme", theme.get());
theme.subscribe(applyTheme);
applyTheme();
