import { serveJobs } from "../system/thread-jobs.ts";
import { snapshotJobs } from "./jobs.ts";

serveJobs(snapshotJobs);
