import { serveJobs } from "../system/thread-jobs.ts";
import { checkpointJobs } from "./checkpoint.ts";

serveJobs(checkpointJobs);
