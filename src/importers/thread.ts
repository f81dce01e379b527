import { serveJobs } from "../system/thread-jobs.ts";
import { importJobs } from "./jobs.ts";

serveJobs(importJobs);
